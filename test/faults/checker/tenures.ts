/**
 * A tenure is one holder's time on one lease, as far as the history proves it.
 *
 * A request with an unknown outcome may have committed at any time after it was sent, or never. So it can only make a
 * tenure's certain part shorter (a release) and its possible part longer (a renewal).
 */
const RELEASES = ['release', 'force_release'];
const RENEWALS = ['heartbeat', 'renew'];
/** How far from a clock step its correction may reach. */
const CORRECTION_MS = 5000;

function newTenure({ holder, pool }) {
  return {
    /** Whoever asks a pool learns its lease only from the answer. */
    lease: undefined,
    holder,
    pool,
    kind: undefined,
    /** The answers that gave it a deadline. */
    permits: [],
    refusals: [],
    generations: new Set(),
    /** It was granted by `start`, and its window was not to close before `deadline`. */
    start: Infinity,
    deadline: -Infinity,
    /** When a release that may have committed was first sent, and when one was first acknowledged. */
    letGo: Infinity,
    released: Infinity,
    mayHaveRenewed: false,
    /** The database may have forgotten that it ended. */
    mayBeRestored: false,
    /** The tenure that is known to have come next. */
    next: undefined,
  };
}

function note(tenure, record) {
  const { kind, op, outcome, sent, ended, at, until, generation } = record;
  tenure.lease ??= record.lease;
  if (generation !== undefined) tenure.generations.add(generation);
  if (kind === 'attempt') return;
  tenure.kind = kind;
  if (outcome !== 'ok' && outcome !== 'unknown') {
    tenure.refusals.push(record);
  } else if (RELEASES.includes(op)) {
    tenure.letGo = Math.min(tenure.letGo, sent);
    if (outcome === 'ok') tenure.released = Math.min(tenure.released, ended);
  } else if (outcome === 'ok') {
    tenure.permits.push(record);
    tenure.start = Math.min(tenure.start, at, ended);
    tenure.deadline = Math.max(tenure.deadline, until);
  } else if (RENEWALS.includes(op)) {
    tenure.mayHaveRenewed = true;
  }
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** What a clock step or a lost history may rightly have done to the tenures that were open then. */
function allowFor({ kind, sent, cut }, granted) {
  if (kind !== 'clock' && kind !== 'loss') return;
  for (const tenure of granted) {
    if (kind === 'clock') {
      // A step's correction errs towards later deadlines.
      if (tenure.start <= sent + CORRECTION_MS && tenure.deadline >= sent - CORRECTION_MS) tenure.mayHaveRenewed = true;
    } else if (tenure.start <= cut && goneBy(tenure) >= sent) {
      tenure.mayBeRestored = true;
      // A key's holder on record carries on under a new token.
      if (tenure.kind === 'key') tenure.generations.clear();
    }
  }
}

/** `all` has every holder that ever asked. `byLease` has those whose grant was acknowledged, in order of time. */
export function readTenures(records) {
  const byHolder = new Map();
  for (const record of records) {
    if (!['seat', 'key', 'lock', 'attempt'].includes(record.kind) || !record.holder) continue;
    if (!byHolder.has(record.holder)) byHolder.set(record.holder, newTenure(record));
    note(byHolder.get(record.holder), record);
  }
  const all = [...byHolder.values()];
  const granted = all
    .filter(({ permits }) => permits.length > 0)
    .sort((a, b) => a.start - b.start || a.letGo - b.letGo);
  const byLease = groupBy(granted, ({ lease }) => lease);
  for (const tenures of byLease.values()) for (const [n, tenure] of tenures.entries()) tenure.next = tenures[n + 1];
  for (const record of records) allowFor(record, granted);
  return { all, granted, byHolder, byLease };
}

/** Until then the holder was right to trust its permit. */
export const trustedUntil = ({ deadline, letGo }) => Math.min(deadline, letGo);

/** By then the lease had certainly gone. */
export const goneBy = ({ released, deadline, mayHaveRenewed, mayBeRestored, next }) =>
  mayBeRestored
    ? Infinity
    : Math.min(released, next?.start ?? Infinity, mayHaveRenewed || deadline === -Infinity ? Infinity : deadline);
