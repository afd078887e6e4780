import { apiAs, newUser } from './api.ts';
import { ADMIN_TOKEN, startServer } from './server.ts';

export { mismatches } from './mismatches.ts';

const idOf = (run) => run?.run_id ?? run;

/**
 * Adds the reservation calls to an API. A `try…` method resolves to the envelope; its twin resolves to the run and
 * throws on a refusal. Wherever a run is asked for, its id serves too.
 */
export function reserver(api) {
  const bodies = {
    run: (requests, options = {}) => ({ requests, ...options, predecessor: idOf(options.predecessor) }),
    acquire: (keys, { ttl_seconds = undefined, ...options } = {}) =>
      bodies.run([{ op: 'acquire', keys: [keys].flat(), ttl_seconds }], options),
    renew: (predecessor, keys, ttl_seconds) =>
      bodies.run([{ op: 'renew', keys: [keys].flat(), ttl_seconds }], { predecessor }),
    release: (predecessor, keys) => bodies.run([{ op: 'release', keys: [keys].flat() }], { predecessor }),
    forceRelease: (keys, reason, expected?) =>
      bodies.run([{ op: 'force_release', keys: [keys].flat(), reason, expected_run: idOf(expected) }]),
    register: (prefix) => bodies.run([{ op: 'register', prefix }]),
    unregister: (prefix, reason?) => bodies.run([{ op: 'unregister', prefix, reason }]),
  };
  const calls = Object.entries(bodies).flatMap(([name, body]) => [
    [name, (...args) => api.post('/runs', body(...args))],
    [`try${name[0].toUpperCase()}${name.slice(1)}`, (...args) => api.send('POST', '/runs', body(...args))],
  ]);
  return {
    ...api,
    ...Object.fromEntries(calls),
    show: (run) => api.get(`/runs/${idOf(run)}`),
    /** The long poll. */
    wait: (run, options?) => api.post(`/runs/${idOf(run)}/wait`, undefined, options),
    /** A poll that answers at once. */
    poll: (run) => api.post(`/runs/${idOf(run)}/wait`, { timeout_seconds: 0 }),
    cancel: (run) => api.post(`/runs/${idOf(run)}/cancel`),
    checkIn: (run) => api.post(`/runs/${idOf(run)}/check-in`),
    leases: (prefix = '') => api.get(`/leases?${new URLSearchParams({ prefix })}`),
    /** The same user, at another server. */
    at: ({ url }) => reserver({ ...api, ...apiAs(url, api.token) }),
  };
}

export async function newMember(admin, name) {
  return reserver(await newUser(admin, name, 'member', ['reservations']));
}

/** A server with three members, and the spaces `lab/` (no time limit) and `timed/` (600 s). Its clock runs. */
export async function openLab(t, options = {}) {
  const server = await startServer(t, options);
  const admin = reserver({ ...apiAs(server.url, ADMIN_TOKEN), name: 'admin', user_id: 'usr_admin' });
  await admin.post('/admin/spaces', { prefix: 'lab/' });
  await admin.post('/admin/spaces', { prefix: 'timed/', max_ttl_seconds: 600 });
  const [alice, bob, carol] = await Promise.all(['alice', 'bob', 'carol'].map((name) => newMember(admin, name)));
  return { server, database: server.database, admin, alice, bob, carol };
}

/** The same, with the clock stopped. */
export async function stoppedLab(t, options = {}) {
  const lab = await openLab(t, options);
  return { ...lab, clock: await lab.database.stopClock() };
}

/** Matches the envelope of a refusal by a reservation rule. */
export function unavailable(reason) {
  return { status: 409, error: 'lease_unavailable', reason, detail: String, fix: String };
}
