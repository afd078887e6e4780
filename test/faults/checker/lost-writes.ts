/** What was acknowledged shows in every later answer, and in the database at the end. */
import { trustedUntil } from './tenures.ts';

const DISOWNED = ['lease_stale', 'lease_expired', 'lock_lost', 'not_holder', 'not_held', 'holder_changed'];

function* forgottenByHolder(tenure) {
  const { lease, holder, permits, refusals, released, letGo } = tenure;
  for (const { op, outcome, sent, ended } of refusals) {
    const wasHeld = ended < letGo && permits.some((permit) => permit.ended < sent && ended < permit.until);
    if (wasHeld && DISOWNED.includes(outcome)) yield `${holder} held ${lease}, yet its ${op} at ${sent} got ${outcome}`;
  }
  // A repeated run answers from its record, and a seat's or a lock's request from the lease as it is now.
  if (tenure.kind === 'key') return;
  const shortened = permits.find(({ sent, until }) =>
    permits.some((other) => other.ended < sent && other.until > until),
  );
  if (shortened) yield `${holder}'s deadline on ${lease} moved back to ${shortened.until}`;
  const revived = permits.find(({ sent }) => sent > released);
  if (revived) yield `${holder} had released ${lease}, yet its ${revived.op} at ${revived.sent} succeeded`;
}

/** A conflict names the deadline that the server believes in, which tells which write it saw last. */
function* forgottenInConflicts({ granted }, seatRequests) {
  const replacedAt = new Map();
  for (const { lease, permits, released } of granted) {
    let replaced = released;
    let later;
    for (const permit of permits.toSorted((a, b) => b.until - a.until)) {
      if (later?.until > permit.until) replaced = Math.min(replaced, later.ended);
      // Within one millisecond, the next holder can be given the same deadline.
      if (permit.ended > permit.at) replacedAt.set(`${lease} ${permit.until}`, replaced);
      later = permit;
    }
  }
  for (const { lease, outcome, sent, until } of seatRequests) {
    if (outcome === 'lease_conflict' && replacedAt.get(`${lease} ${until}`) < sent) {
      yield `at ${sent}, ${lease} still had the deadline ${until}, which a renewal or a release had replaced`;
    }
  }
}

function* missingFromLeases({ byLease }, rows) {
  const stored = new Map(rows.map((row) => [row.lease, row]));
  for (const [lease, tenures] of byLease) {
    const [row, last] = [stored.get(lease), tenures.at(-1)];
    // A lock leaves no row behind.
    if (last.kind === 'lock') continue;
    const [generation = tenures.length] = last.generations;
    if (!(row?.generation >= generation))
      yield `${lease} reached generation ${generation}, and ends at ${row?.generation}`;
    else if (row.generation === generation && last.generations.size > 0) {
      if (last.released < Infinity && !row.released) yield `${last.holder} released ${lease}, which ends as held`;
      if (row.until < trustedUntil(last))
        yield `${lease} was promised until ${last.deadline}, and ends at ${row.until}`;
    }
  }
}

function* missingIds(requests, rows) {
  const stored = new Set(rows.map(({ id }) => id));
  for (const { outcome, id } of requests) if (outcome === 'ok' && !stored.has(id)) yield `${id} is not stored`;
}

export function* lostWrites(tenures, { seat, key, job, events }, { leases, runs, jobs, counted }) {
  for (const tenure of tenures.granted) yield* forgottenByHolder(tenure);
  yield* forgottenInConflicts(tenures, seat);
  if (!leases) return;
  yield* missingFromLeases(tenures, leases);
  yield* missingIds(key, runs ?? []);
  yield* missingIds(job, jobs ?? []);
  const tags = new Set(counted?.map(({ tag }) => tag));
  for (const request of events.filter(({ outcome }) => outcome === 'ok')) {
    for (const [, tag] of request.events) if (!tags.has(tag)) yield `the event ${tag} was not counted`;
  }
}
