/**
 * A pooler in transaction or statement mode moves a connection from one database session to another, so that it loses
 * its settings and its advisory lock. Such a pooler is refused when a process or a command starts. Since its mode can
 * change later, each transaction through any pooler also checks its session.
 */
import { randomUUID } from 'node:crypto';
import pg from 'pg';

const WRONG_MODE =
  'DATABASE_URL leads to a connection pooler in transaction or statement mode, such as PgBouncer with ' +
  'pool_mode = transaction, where a commit could be lost. Connect directly, or through session mode.';

async function readBackend(client: pg.ClientBase): Promise<number> {
  return (await client.query('select pg_backend_pid() as pid')).rows[0].pid;
}

/** A pooler makes up the process id with which it greets a client. */
export async function isPooled(client: pg.ClientBase): Promise<boolean> {
  return !('processID' in client) || client.processID !== (await readBackend(client));
}

/** Changes nothing, since the sessions may be another application's too. */
export async function requireSessionMode(client: pg.ClientBase, other: pg.ClientBase): Promise<void> {
  // A pooler that hands out its sessions in turn fails the first test, and one that reuses the latest fails the second.
  const backends = [await readBackend(client), await readBackend(client), await readBackend(other)];
  if (backends[0] !== backends[1] || backends[1] === backends[2]) throw new Error(WRONG_MODE);
}

const guards = new WeakMap<pg.ClientBase, string>();

/** Runs `setup`, and behind a pooler marks the session that it ran in. */
export async function setUpSession(client: pg.ClientBase, setup: string): Promise<void> {
  let marking = '';
  if (await isPooled(client)) {
    const mark = randomUUID();
    marking = `set leasehold.session = '${mark}';`;
    guards.set(
      client,
      `do $$ begin
        if current_setting('leasehold.session', true) is distinct from '${mark}'
          or current_setting('synchronous_commit') not in ('on', 'remote_apply')
        then raise connection_failure using message = ${pg.escapeLiteral(WRONG_MODE)}; end if;
      end $$`,
    );
  }
  await client.query(marking + setup);
}

/** The statement that fails in any session but the one that was set up. A direct connection needs none. */
export function sessionGuard(client: pg.ClientBase): string | undefined {
  return guards.get(client);
}
