/** What the server is told when a `leasehold run` cannot end in the usual way. */
import { bedOf, bedsOf } from '../../beds/inventory/bed-keys.ts';
import type { Api } from '../../client/api.ts';
import { Beds } from '../../client/beds.ts';
import { Reservations, type Run } from '../../client/reservations.ts';
import { keysAskedFor, keysToRelease } from './nesting.ts';

/** About a minute. */
const RETRYING = { attempts: 20 };
const SURVIVORS_NAMED = 10;

export const cannotEnd = (survivors: readonly string[]): string =>
  `could not end ${survivors.slice(0, SURVIVORS_NAMED).join('; ')}`;

export async function quarantine(api: Api, run: Run, survivors: readonly string[]): Promise<string[]> {
  const reason = `${run.run_id} ${cannotEnd(survivors)}`;
  const beds = bedsOf(keysAskedFor(run));
  await Promise.all(beds.map((bed) => new Beds(api).report({ bed, reason, still_running: true }, RETRYING)));
  return beds;
}

/** The watchdog calls this once it has ended the command of a wrapper that was killed. */
export async function settleAbandoned(api: Api, runId: string, survivors: readonly string[]): Promise<void> {
  const run = await api.call('GET /runs/:id', { ...RETRYING, params: { id: runId } });
  if (survivors.length > 0) return void (await quarantine(api, run, survivors));
  const reservations = new Reservations(api);
  const held = await reservations.checkIn(run, { ...RETRYING, body: { stop_seconds: 0 } });
  const own = keysToRelease(run, held.keys);
  for (const bed of bedsOf(own)) {
    const { cleanup } = await api.call('GET /beds/status', { ...RETRYING, query: { bed } });
    if (cleanup)
      await reservations.release(
        run,
        own.filter((key) => bedOf(key) === bed),
        RETRYING,
      );
  }
}
