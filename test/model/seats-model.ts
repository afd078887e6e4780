/**
 * What one seat should answer, as plain bookkeeping. It imports nothing, and so shares no mistake with the product.
 *
 * Each rule changes a copy of the seat and returns the answer. Ids that the server makes up cannot be foretold, so a
 * rule takes them from the answer that was `seen`, and holds the server to them from then on.
 */
const TTL_SECONDS = 120;
export const MAX_BORROW_SECONDS = 600;
const SETTINGS = { heartbeat_after_seconds: 30, lease_ttl_seconds: TTL_SECONDS };

export function newSeat({ now, endsAt, maxDevices, maxTransfers }) {
  const switches = { authorization: true, user: true, application: true, borrowing: true };
  // No scenario lasts the 30 days after which a transfer stops counting.
  const transfersLeft = maxTransfers ?? Number.MAX_SAFE_INTEGER;
  return {
    now,
    endsAt,
    maxDevices,
    transfersLeft,
    switches,
    permit: null,
    target: null,
    bindings: {},
    spent: [],
    timeRanBack: false,
  };
}

const time = (ms) => new Date(ms).toISOString();
const ok = (data) => ({ status: 200, data });
const no = (status, error, fields = {}) => ({ status, error, ...fields });

const isOpen = ({ permit, now }) => permit !== null && !permit.released && now < permit.deadline;
const isFull = (seat) => Object.keys(seat.bindings).length >= seat.maxDevices;
const isActive = (seat) => seat.switches.authorization && (seat.endsAt === null || seat.now < seat.endsAt);
const isSignedIn = ({ switches }) => switches.user && switches.application;
const fullTerm = ({ now, endsAt }, seconds = TTL_SECONDS) =>
  Math.min(now + seconds * 1000, endsAt ?? Number.POSITIVE_INFINITY);
const owns = ({ permit }, claim) =>
  ['device', 'instance', 'id', 'generation'].every((field) => permit?.[field] === claim[field]);

const permitData = ({ permit, now }) => ({
  lease_id: permit.id,
  generation: permit.generation,
  server_time: time(now),
  expires_at: time(permit.deadline),
  ...SETTINGS,
});

function watch(seat, claim) {
  if (!owns(seat, claim) || seat.permit.released) return no(409, 'lease_stale');
  if (seat.permit.revoked || seat.target !== null) return no(403, 'lease_revoked');
  if (!isOpen(seat)) return no(409, 'lease_expired');
  return ok(permitData(seat));
}

function heartbeat(seat, claim) {
  const answer = watch(seat, claim);
  if (answer.error) return answer;
  const renewal = Math.min(claim.borrow ?? 0, seat.switches.borrowing ? MAX_BORROW_SECONDS : 0);
  seat.permit.deadline = Math.max(seat.permit.deadline, fullTerm(seat), fullTerm(seat, renewal));
  seat.bindings[claim.device].usedAt = seat.now;
  return ok(permitData(seat));
}

function dropBinding(seat, device) {
  delete seat.bindings[device];
  seat.transfersLeft--;
}

/** Among bindings that were last used at the same instant, any may go: `tieBreak` says which. */
function makeRoom(seat, tieBreak) {
  const { bindings, permit } = seat;
  if (permit && bindings[permit.device]) {
    dropBinding(seat, permit.device);
  } else if (isFull(seat)) {
    const oldest = Math.min(...Object.values(bindings).map(({ usedAt }) => usedAt));
    const idlest = Object.keys(bindings).filter((device) => seat.timeRanBack || bindings[device].usedAt === oldest);
    dropBinding(seat, idlest[tieBreak % idlest.length]);
  }
}

function acquire(seat, { device, instance, borrow }, seen, tieBreak) {
  const { permit, target, now } = seat;
  const retried = permit?.instance === instance && permit.device === device && !permit.released && watch(seat, permit);
  if (retried?.data) return retried;
  if (borrow > (seat.switches.borrowing ? MAX_BORROW_SECONDS : 0))
    return no(400, 'invalid_request', { reason: 'borrow_too_long' });
  if (retried) return retried;
  if (seat.spent.includes(instance)) return no(409, 'lease_stale');
  if (target !== null && target !== device) return no(403, 'transfer_target_mismatch');
  if (isOpen(seat)) return no(409, 'lease_conflict', { server_time: time(now), retry_after: time(permit.deadline) });
  if (!seat.bindings[device]) {
    if (target === device) makeRoom(seat, tieBreak);
    else if (isFull(seat)) return no(409, 'binding_limit_reached');
  }
  const generation = (permit?.generation ?? 0) + 1;
  seat.permit = { id: seen.data?.lease_id, generation, device, instance, deadline: fullTerm(seat, borrow) };
  seat.bindings[device] = { ...seat.bindings[device], usedAt: now };
  seat.spent.push(instance);
  seat.target = null;
  return ok(permitData(seat));
}

function release(seat, claim) {
  if (!owns(seat, claim)) return no(409, 'lease_stale');
  if (isOpen(seat)) seat.permit.deadline = seat.now;
  seat.permit.released = true;
  return ok({ ...permitData(seat), status: 'released' });
}

function transfer(seat, { device }) {
  const { permit, now } = seat;
  if (!seat.bindings[device] && seat.transfersLeft <= 0) return no(409, 'transfer_limit_reached');
  const ready = permit?.device === device && seat.bindings[device] && !permit.revoked && seat.target === null;
  if (!ready) seat.target = device;
  const status = ready ? 'transfer_ready' : 'transfer_pending';
  return ok({ status, server_time: time(now), retry_after: time(isOpen(seat) ? permit.deadline : now), ...SETTINGS });
}

function bind(seat, { device }, seen) {
  if (!seat.bindings[device] && isFull(seat)) return no(409, 'binding_limit_reached');
  seat.bindings[device] ??= { usedAt: seat.now };
  seat.bindings[device].id ??= seen.data?.binding_id;
  return ok({ binding_id: seat.bindings[device].id });
}

function unbind(seat, { id }) {
  const device = Object.keys(seat.bindings).find((each) => seat.bindings[each].id === id);
  if (!device) return no(404, 'binding_not_found');
  if (seat.transfersLeft <= 0) return no(409, 'transfer_limit_reached');
  dropBinding(seat, device);
  if (seat.permit?.device === device) seat.permit.revoked = true;
  return ok({});
}

function list(seat, _request, seen) {
  const rows = Object.entries(seat.bindings).map(([device, binding]) => {
    binding.id ??= seen.data?.[device]?.id;
    return [device, { id: binding.id, running: isOpen(seat) && seat.permit.device === device }];
  });
  return ok(Object.fromEntries(rows));
}

/** The check takes no lock, so while the clock jumps it may miss a renewal that is being committed. That errs towards no. */
function fence(seat, { generation, whileClockMoves }, seen) {
  const { permit } = seat;
  const holds = isOpen(seat) && permit.generation === generation && !permit.revoked;
  const valid = holds && isActive(seat) && isSignedIn(seat) && !(whileClockMoves && seen.data?.valid === false);
  return ok({ valid, expires_at: valid ? time(permit.deadline) : null });
}

function flip(seat, { what, on }) {
  seat.switches[what] = on;
  if (what === 'authorization' && !on && seat.permit) seat.permit.revoked = true;
  return { status: 200 };
}

function tick(seat, { ms }) {
  seat.now += ms;
  seat.timeRanBack ||= ms < 0;
  return { status: 200 };
}

const OPERATOR_RULES = { fence, flip, tick };
const OWNER_RULES = { unbind, list };
const LICENSED_RULES = { acquire, heartbeat, watch, release, transfer, bind };

function answer(seat, request, seen, tieBreak) {
  const { kind } = request;
  if (kind in OPERATOR_RULES) return OPERATOR_RULES[kind](seat, request, seen);
  if (!isSignedIn(seat)) return no(401, 'invalid_token');
  if (kind in OWNER_RULES) return OWNER_RULES[kind](seat, request, seen);
  if (!isActive(seat))
    return no(403, 'authorization_inactive', seat.switches.authorization ? { reason: 'expired' } : {});
  return LICENSED_RULES[kind](seat, request, seen, tieBreak);
}

/** Every `{seat, expected}` that the request may lead to. */
export function outcomes(before, request, seen) {
  return (request.kind === 'acquire' ? [0, 1] : [0]).map((tieBreak) => {
    const seat = structuredClone(before);
    return { seat, expected: answer(seat, request, seen, tieBreak) };
  });
}
