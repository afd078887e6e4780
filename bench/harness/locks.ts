/** One lock and its release: by Leasehold's protocol, and through each library that a Node program would use. */
import { randomUUID } from 'node:crypto';
import { Etcd3 } from 'etcd3';
import { Redis } from 'ioredis';
import pg from 'pg';
import Redlock from 'redlock';
import { type Bench, check } from './bench.ts';
import type { Names, Workload } from './load.ts';
import type { Leasehold } from './servers.ts';
import type { Transport } from './stream.ts';

const TTL_SECONDS = 15;

/** A member's, which every batch reads from the database. */
export async function lockToken({ admin }: Leasehold): Promise<string> {
  const { user_id } = await admin.call('POST /admin/users', { body: { name: 'billing', role: 'member' } });
  return (await admin.call('POST /admin/tokens', { body: { user_id, scopes: ['locks'] } })).access_token;
}

/** As a careful program does, it is ready to wait even for a lock that turns out to be free. */
export function lockAndRelease(open: Transport, bearer: string, names: Names): Workload {
  type Answer = { data?: { token: number } };
  return async (connection, connections) => {
    const [{ call, close }, next] = [await open(connection), names(connection, connections)];
    const step = async (): Promise<void> => {
      const [name, holder] = [next(), randomUUID()];
      const granted = await call<Answer>('/locks/acquire', bearer, { name, holder, wait_seconds: 25 });
      check(granted.data, granted);
      const { token } = granted.data;
      const released = await call<Answer>('/locks/release', bearer, { name, holder, token });
      check(released.data?.token === token, released);
    };
    return { step, close };
  };
}

/** The workers share one client of a library, which throws if it fails. */
function sharedClient(names: Names, cycle: (name: string) => Promise<unknown>): Workload {
  return async (connection, connections) => {
    const next = names(connection, connections);
    return { step: async () => void (await cycle(next())), close() {} };
  };
}

/** It loads the built client, as a program does. */
export async function throughOurClient({ url }: Leasehold, bearer: string, names: Names): Promise<Workload> {
  const built = new URL('../../dist/src/client/index.js', import.meta.url);
  const { Api, Locks }: typeof import('../../src/client/index.ts') = await import(built.href);
  const locks = new Locks(new Api({ url, token: bearer }));
  return sharedClient(names, (name) => locks.request(name, ({ token, signal }) => check(!signal.aborted, token)));
}

export function throughEtcd3(bench: Bench, port: number, names: Names): Workload {
  const client = new Etcd3({ hosts: `127.0.0.1:${port}` });
  bench.defer(() => client.close());
  return sharedClient(names, (name) =>
    client
      .lock(name)
      .ttl(TTL_SECONDS)
      .do(() => {}),
  );
}

export function throughRedlock(bench: Bench, url: string, names: Names): Workload {
  const redis = new Redis(url);
  bench.defer(() => redis.disconnect());
  const redlock = new Redlock([redis]);
  return sharedClient(names, async (name) => (await redlock.lock(name, TTL_SECONDS * 1000)).unlock());
}

/** An advisory lock belongs to a session, so each worker needs a connection of its own. */
export function advisoryLocks(connectionString: string, names: Names): Workload {
  return async (connection, connections) => {
    const [client, next] = [new pg.Client({ connectionString }), names(connection, connections)];
    await client.connect();
    const step = async (): Promise<void> => {
      const values = [next()];
      await client.query({ name: 'lock', text: 'select pg_advisory_lock(hashtextextended($1, 0))', values });
      const text = 'select pg_advisory_unlock(hashtextextended($1, 0)) as held';
      const { rows } = await client.query({ name: 'unlock', text, values });
      check(rows[0].held, rows);
    };
    return { step, close: () => void client.end() };
  };
}
