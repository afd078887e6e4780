import Type, { type Static } from 'typebox';
import { decide } from '../../machines/lease/machine.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { prepared, queryOne } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Call } from '../http/operation.ts';
import { Id, Strict } from '../http/schemas.ts';
import { lockLeases, saveLeases } from '../leases/rows.ts';
import { SILENT_AFTER } from '../reservations/announcements.ts';
import { readKeysOfLineage } from '../reservations/context/rows.ts';
import { MAX_KEYS_IN_RUN } from '../reservations/rules/requests.ts';
import { findOwnRun, type RunHead } from '../reservations/runs.ts';
import { endStops, MAX_STOP_SECONDS } from '../reservations/stops.ts';
import { longPoll, MAX_POLL_SECONDS } from '../wakeups/long-poll.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';

export const CheckIn = Strict({
  stop_seconds: Type.Optional(
    Type.Integer({
      minimum: 0,
      maximum: MAX_STOP_SECONDS,
      description:
        "A command runs on this run's keys, and needs this long to stop. If their lease is ended they drain for that time, unless the holder is silent. 0 says that it has stopped",
    }),
  ),
  wait_seconds: Type.Optional(
    Type.Integer({ minimum: 0, maximum: MAX_POLL_SECONDS, description: 'Makes it a long poll' }),
  ),
  keys: Type.Optional(
    Type.Array(Id, {
      maxItems: MAX_KEYS_IN_RUN,
      description: 'The wait ends at once when the lineage loses one of these that the run took',
    }),
  ),
});
type CheckIn = Static<typeof CheckIn>;

export const Held = Type.Object({
  keys: Type.Array(Type.String(), { description: 'All that the lineage still holds' }),
  reclaim_after_seconds: Type.Optional(
    Type.Integer({ description: 'The shortest silence that costs this run a key that it took' }),
  ),
});
type Held = Static<typeof Held>;

const EXPECT_CHECK_INS = prepared(`
  with expected as (
    update holdings set checks_in = true, silence_due_at = (select leasehold_now()) + ${SILENT_AFTER}
    where key = any($1) and silence_due_at is null)
  select min(reclaim_seconds) as seconds from holdings where key = any($2)`);
const SET_STOP = prepared('update holdings set stop_seconds = $2 where key = any($1)');

/** Gives the keys that the run's lineage still holds. It changes no holder, so it needs the rows' locks alone. */
async function checkIn(tx: Transaction, wakeups: Wakeups, run: RunHead, stopSeconds?: number): Promise<Held> {
  const [leases, { now }] = await Promise.all([
    lockLeases(tx, await readKeysOfLineage(tx, run.lineageId)),
    tx.readClock(),
  ]);
  const seen = [...leases.values()]
    .map((lease) => decide(lease, { type: 'key.checkIn', holder: run.lineageId, now }))
    .filter(({ accepted }) => accepted)
    .map(({ lease }) => lease);
  const keys = seen.map(({ key }) => key);
  const taken = seen.filter(({ origin }) => origin === run.runId).map(({ key }) => key);
  saveLeases(tx, seen, leases);
  if (stopSeconds !== undefined) tx.send(SET_STOP, [taken, stopSeconds]);
  if (stopSeconds === 0) await endStops(tx, wakeups, run.runId);
  const { seconds } = await queryOne<{ seconds: number | null }>(tx, EXPECT_CHECK_INS, [keys, taken]);
  return { keys, reclaim_after_seconds: seconds ?? undefined };
}

/** It counts as a check-in when it arrives and when it is answered. */
export function serveCheckIn(wakeups: Wakeups, call: Call<'/:id', CheckIn | undefined>): Promise<Outcome<Held>> {
  const { stop_seconds, wait_seconds = 0, keys = [] } = call.body ?? {};
  let stopSeconds = stop_seconds;
  return longPoll<Outcome<Held>>(wakeups, {
    topics: [call.params.id],
    seconds: wait_seconds,
    signal: call.signal(),
    async check(isLast) {
      const held = await call.transact(async (tx, caller) => {
        const run = await findOwnRun(tx, caller, call.params.id);
        return isRefusal(run) ? run : checkIn(tx, wakeups, run, stopSeconds);
      });
      stopSeconds = undefined;
      if (isLast || isRefusal(held)) return held;
      const kept = new Set(held.keys);
      return keys.every((key) => kept.has(key)) ? Number.POSITIVE_INFINITY : held;
    },
  });
}
