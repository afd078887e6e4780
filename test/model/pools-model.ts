/**
 * What a pool should answer, as plain bookkeeping. It imports nothing, and so shares no mistake with the product.
 *
 * Which free seat is granted, and which seats a resize keeps, is the server's choice: the model allows any.
 */
const TTL_SECONDS = 120;
export const MAX_BORROW_SECONDS = 600;
export const MEMBERS = ['alice', 'bob', 'carol'];

export function newPool(now, seatIds) {
  return { now, members: [...MEMBERS], present: seatIds, seatIds, permits: {}, granted: {} };
}

const time = (ms) => new Date(ms).toISOString();
const ok = (data) => ({ status: 200, data });
const no = (status, error, fields = {}) => ({ status, error, ...fields });
const DONE = { status: 200 };

const isOpen = ({ now }, permit) => permit !== undefined && !permit.released && now < permit.deadline;

function permitData({ now }, { id, generation, deadline }) {
  const settings = { heartbeat_after_seconds: 30, lease_ttl_seconds: TTL_SECONDS };
  return { lease_id: id, generation, server_time: time(now), expires_at: time(deadline), ...settings };
}

function refuseRenewal(pool, permit) {
  if (permit.released) return no(409, 'lease_stale');
  if (permit.revoked) return no(403, 'lease_revoked');
  return isOpen(pool, permit) ? undefined : no(409, 'lease_expired');
}

function retry(pool, { user, instance }) {
  const seat = pool.granted[instance];
  const permit = pool.permits[seat];
  if (permit.user !== user) return no(409, 'lease_stale');
  if (!pool.present.includes(seat)) return no(403, 'authorization_inactive');
  if (permit.instance !== instance) return no(409, 'lease_stale');
  return refuseRenewal(pool, permit) ?? ok({ ...permitData(pool, permit), authorization_id: seat });
}

function acquire(pool, request, seen) {
  const { user, instance, borrow } = request;
  if (!pool.members.includes(user)) return no(404, 'pool_not_found');
  if (instance in pool.granted) return retry(pool, request);
  if (borrow > MAX_BORROW_SECONDS) return no(400, 'invalid_request', { reason: 'borrow_too_long' });
  if (pool.present.length === 0) return no(403, 'authorization_inactive');
  const free = pool.present.filter((seat) => !isOpen(pool, pool.permits[seat]));
  if (free.length === 0) {
    const earliest = Math.min(...pool.present.map((seat) => pool.permits[seat].deadline));
    return no(409, 'lease_conflict', { server_time: time(pool.now), retry_after: time(earliest) });
  }
  const seat = free.find((each) => each === seen.data?.authorization_id) ?? free[0];
  const generation = (pool.permits[seat]?.generation ?? 0) + 1;
  const deadline = pool.now + (borrow ?? TTL_SECONDS) * 1000;
  pool.permits[seat] = { id: seen.data?.lease_id, generation, user, instance, deadline };
  pool.granted[instance] = seat;
  return ok({ ...permitData(pool, pool.permits[seat]), authorization_id: seat });
}

function refuseClaim(pool, claim) {
  const permit = pool.permits[claim.seat];
  if (permit?.user !== claim.user)
    return pool.members.includes(claim.user) ? no(409, 'lease_stale') : no(404, 'authorization_not_found');
  if (claim.kind !== 'release' && !pool.present.includes(claim.seat)) return no(403, 'authorization_inactive');
  return ['instance', 'id', 'generation'].every((field) => permit[field] === claim[field])
    ? undefined
    : no(409, 'lease_stale');
}

function heartbeat(pool, claim) {
  const permit = pool.permits[claim.seat];
  const refusal = refuseClaim(pool, claim) ?? refuseRenewal(pool, permit);
  if (refusal) return refusal;
  permit.deadline = Math.max(permit.deadline, pool.now + TTL_SECONDS * 1000);
  return ok(permitData(pool, permit));
}

function release(pool, claim) {
  const permit = pool.permits[claim.seat];
  const refusal = refuseClaim(pool, claim);
  if (refusal) return refusal;
  if (isOpen(pool, permit)) permit.deadline = pool.now;
  permit.released = true;
  return ok({ ...permitData(pool, permit), status: 'released' });
}

/** Both are for a seat of one's own, which a pool's seat never is. */
function grab(pool, { user, seat }) {
  return pool.permits[seat]?.user === user
    ? no(400, 'unsupported_authorization_type')
    : no(404, 'authorization_not_found');
}

function fence(pool, { seat, generation }) {
  const permit = pool.permits[seat];
  const valid = isOpen(pool, permit) && permit.generation === generation && !permit.revoked;
  return ok({ valid, expires_at: valid ? time(permit.deadline) : null });
}

function join(pool, { user }) {
  pool.members = MEMBERS.filter((each) => each === user || pool.members.includes(each));
  return DONE;
}

function leave(pool, { user }) {
  pool.members = pool.members.filter((each) => each !== user);
  for (const permit of Object.values(pool.permits)) if (permit.user === user) permit.revoked = true;
  return DONE;
}

function resize(pool, _request, _seen, kept) {
  for (const seat of pool.present) if (!kept.includes(seat) && pool.permits[seat]) pool.permits[seat].revoked = true;
  pool.present = kept;
  return DONE;
}

function tick(pool, { ms }) {
  pool.now += ms;
  return DONE;
}

/** Each seat that is present or still running, with whoever holds it. */
function list(pool) {
  const holder = (seat) => (isOpen(pool, pool.permits[seat]) ? pool.permits[seat].user : null);
  const shown = pool.seatIds.filter((seat) => pool.present.includes(seat) || holder(seat));
  return ok(Object.fromEntries(shown.map((seat) => [seat, holder(seat)])));
}

const RULES = {
  acquire,
  heartbeat,
  release,
  transfer: grab,
  acquireSeat: grab,
  fence,
  join,
  leave,
  resize,
  tick,
  list,
};

/** A resize only adds or only removes. */
function waysToResize({ seatIds, present }, { seats }) {
  const subsets = seatIds.reduce((found, seat) => found.flatMap((each) => [each, [...each, seat]]), [[]]);
  const shared = (kept) => kept.filter((seat) => present.includes(seat)).length;
  return subsets.filter((kept) => kept.length === seats && shared(kept) === Math.min(seats, present.length));
}

/** Every `{seat, expected}` that the request may lead to, where `seat` is the whole pool. */
export function outcomes(before, request, seen) {
  return (request.kind === 'resize' ? waysToResize(before, request) : [undefined]).map((choice) => {
    const pool = structuredClone(before);
    return { seat: pool, expected: RULES[request.kind](pool, request, seen, choice) };
  });
}
