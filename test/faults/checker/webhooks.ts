/**
 * What happened is announced under one id, and nothing else is. An announcement has reached the endpoint, or is still
 * pending in the final rows.
 *
 * Events are counted by subject, and the history gives the least and the most that each subject can have.
 */
import { groupBy } from './tenures.ts';

const FINAL = ['succeeded', 'failed', 'fenced', 'cancelled', 'disposed'];

const activation = (id) => `the activation of ${id}`;
const transfer = (lease) => `a transfer of ${lease}`;
const forceRelease = (lease, holder) => `the force release of ${lease} from ${holder}`;
const jobEnd = (id, status) => `the end of ${id} as ${status}`;

const SUBJECTS = {
  'authorization.activated': ({ authorization_id }) => activation(authorization_id),
  'seat.transferred': ({ authorization_id }) => transfer(authorization_id),
  // The traffic gives the holder as its reason.
  'key.force_released': ({ key, reason }) => forceRelease(key, reason),
  'job.ended': ({ job_id, status }) => jobEnd(job_id, status),
};

function* boundsOf({ seat, key }, jobs, sold) {
  for (const { id } of sold) yield [activation(id), { least: 1, most: 1 }];
  const transfers = seat.filter(({ op, outcome, target }) => op === 'transfer' && (target || outcome === 'unknown'));
  for (const [lease, requests] of groupBy(transfers, ({ lease }) => lease)) {
    // A repeat announces nothing. A lease under transfer is not renewed, so another deadline means another transfer.
    // A clock step moves deadlines, so only those of one era can be compared.
    const eras = groupBy(
      requests.filter(({ at, until }) => until > at),
      ({ era }) => era,
    );
    const distinct = [...eras.values()].map(
      (own) => new Set(own.map(({ target, until }) => `${target} ${until}`)).size,
    );
    yield [transfer(lease), { least: Math.max(0, ...distinct), most: requests.length }];
  }
  const forced = key.filter(({ op, outcome }) => op === 'force_release' && ['ok', 'unknown'].includes(outcome));
  for (const [subject, tries] of groupBy(forced, ({ lease, holder }) => forceRelease(lease, holder))) {
    yield [subject, { least: tries.some(({ outcome }) => outcome === 'ok') ? 1 : 0, most: 1 }];
  }
  for (const { id, status } of jobs) if (FINAL.includes(status)) yield [jobEnd(id, status), { least: 1, most: 1 }];
}

export function* misannouncedEvents(_tenures, byKind, { leases, jobs = [], sold = [], pending = [] }) {
  if (!leases) return;
  const announced = groupBy([...byKind.webhook, ...pending], ({ type, data }) => SUBJECTS[type]?.(data) ?? type);
  const bounds = new Map(boundsOf(byKind, jobs, sold));
  for (const subject of new Set([...bounds.keys(), ...announced.keys()])) {
    const { least, most } = bounds.get(subject) ?? { least: 0, most: 0 };
    const ids = [...new Set(announced.get(subject)?.map(({ id }) => id))];
    if (ids.length < least) yield `${subject} was neither delivered nor is pending`;
    if (ids.length > most)
      yield `${subject} ${most ? 'has too many ids' : 'did not happen, yet was announced'}: ${ids}`;
  }
}
