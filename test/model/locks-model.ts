/** What docs/locks.md promises of calls that do not wait. A state has the time, and the latest grant of each user's names. */
const iso = (ms) => new Date(ms).toISOString();
/** After this long unused, a name may have been forgotten. */
const REMEMBERED_MS = 10_000;
const LOST = { status: 409, error: 'lock_lost' };

export const newLocks = (now) => ({ now, grants: {} });

const ok = (data) => ({ status: 200, data });
const terms = (now, { token, deadline }) => ok({ token, server_time: iso(now), expires_at: iso(deadline) });

/** Each state that the request may leave, with the answer that goes with it. A new token may be any that is higher. */
export function outcomes(state, request, answer) {
  const { now, grants } = state;
  const key = `${request.user} ${request.name}`;
  const latest = grants[key];
  const held = latest && now < latest.deadline ? latest : undefined;
  const isLatest = latest?.holder === request.holder && latest?.token === request.token;
  const same = (...answers) => answers.map((expected) => ({ seat: state, expected }));
  const changed = (grant) => [{ seat: { now, grants: { ...grants, [key]: grant } }, expected: terms(now, grant) }];

  switch (request.kind) {
    case 'tick':
      return [{ seat: { now: now + request.ms, grants }, expected: ok({}) }];
    case 'sweep':
      return same(ok({}));
    case 'acquire': {
      const { holder, value = null, ttl = 15 } = request;
      if (held?.holder === holder) return same(terms(now, held));
      if (held)
        return same({ status: 409, error: 'lock_held', server_time: iso(now), retry_after: iso(held.deadline) });
      const token = answer.data?.token;
      return token > (latest?.token ?? 0) ? changed({ holder, token, value, ttl, deadline: now + ttl * 1000 }) : [];
    }
    case 'renew':
      return held && isLatest ? changed({ ...held, deadline: now + held.ttl * 1000 }) : same(LOST);
    case 'release':
      if (held && isLatest) return changed({ ...held, deadline: now, released: true });
      if (!isLatest || !latest.released) return same(LOST);
      return now - latest.deadline > REMEMBERED_MS ? same(terms(now, latest), LOST) : same(terms(now, latest));
    case 'check':
      return same(ok({ valid: held?.token === request.token }));
    case 'observe':
      return same(ok({ token: held?.token ?? null, value: held?.value ?? null }));
    default: {
      const listed = Object.entries(grants).filter(
        ([each, { deadline }]) => each.startsWith(request.user) && now < deadline,
      );
      return same(ok(Object.fromEntries(listed.map(([each, { token }]) => [each.split(' ')[1], token]))));
    }
  }
}
