/**
 * The last fault of a run: a standby that lags is promoted, under Leasehold's default settings. It comes once and after the
 * final rows were read, since it loses acknowledged writes and holds every grant for two minutes.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { awaitServers } from './recovery.ts';

export const LAGGING_FAILOVER = 'fail over to a standby that lags';
const HOLD_MS = 120_000;

export async function loseHistory(rig, traffic, history, { lagMs, afterLossMs }) {
  await rig.forgetLosslessFailover();
  const loss = history.add({ kind: 'loss' });
  await traffic.resumeLeases();
  await sleep(lagMs);

  loss.sent = Date.now();
  await rig.postgres.stopWaitingForStandby();
  await rig.postgres.failOver(() => {
    loss.cut = Date.now();
    return sleep(lagMs);
  });
  const [ended, recordsBefore] = [Date.now(), history.records.length];
  await awaitServers(rig, traffic);
  history.add({ kind: 'fault', name: LAGGING_FAILOVER, sent: loss.sent, ended, recovered: Date.now() });
  const [{ kind }] = (await rig.admin.get('/admin/incidents')).incidents;
  if (kind !== 'failover') history.trouble(`The lagging failover was taken for: ${kind}`);

  await sleep(afterLossMs);
  if (afterLossMs > HOLD_MS) {
    const isNewGrant = ({ op, outcome, sent }) => op === 'acquire' && outcome === 'ok' && sent > ended + HOLD_MS / 2;
    const grants = history.records.slice(recordsBefore).filter(isNewGrant);
    for (const wanted of ['seat', 'key', 'lock']) {
      if (!grants.some(({ kind }) => kind === wanted)) history.trouble(`No ${wanted} was granted after the hold`);
    }
  }
  await traffic.stop();
}
