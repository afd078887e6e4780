/**
 * How a revocation is ordered with everything else, at no cost to a heartbeat.
 *
 * Every transaction reads its caller's token for itself, so one that begins after a revocation's commit is refused.
 * That leaves those in flight at the commit, and the revocation simply waits for them before it is answered.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Overloaded } from '../basics/refusals.ts';
import { LOCK_CLASS } from './locks.ts';
import { prepared, queryOne, type Sql } from './sql.ts';

const GIVE_UP_MS = 20_000;
const LONGEST_PAUSE_MS = 50;

// Each connection of each Leasehold process holds the schema lock. Its row there names the transaction that the
// connection is in, and ends in /0 when it is in none.
const READ_IN_FLIGHT = prepared(`
  select array(
    select pid || ' ' || virtualtransaction from pg_locks
    where locktype = 'advisory' and classid = ${LOCK_CLASS.schema} and pid <> pg_backend_pid()
      and virtualtransaction not like '%/0' and database = (select oid from pg_database where datname = current_database())
  ) as names`);

export async function awaitTransactionsInFlight(sql: Sql): Promise<void> {
  const read = async (): Promise<string[]> => (await queryOne<{ names: string[] }>(sql, READ_IN_FLIGHT)).names;
  const start = performance.now();
  for (let awaited = await read(); awaited.length > 0; ) {
    const waitedMs = performance.now() - start;
    if (waitedMs > GIVE_UP_MS) throw new Overloaded('A transaction did not end');
    await sleep(Math.min(waitedMs / 2, LONGEST_PAUSE_MS));
    const running = await read();
    awaited = awaited.filter((name) => running.includes(name));
  }
}
