/** A customer's program renews its lease on both servers at once, while the vendor takes its access away. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { apiAs } from '../../support/api.ts';
import { outcomeOf, seatRecord } from './answers.mjs';
import { bearer, Caller } from './caller.ts';

const SCOPES = ['license:read', 'license:activate'];
const ANSWER_MS = 5000;
/** Ends a life whose preparation got no answer. */
const GAVE_UP = new Error('No answer came');

/** Each gives the call that revokes, and perhaps one that restores access. The lease must stay revoked all the same. */
const REVOCATIONS = {
  token: ({ token_id }) => [['DELETE', `/admin/tokens/${token_id}`]],
  disabling: ({ user_id }) => [['PATCH', `/admin/users/${user_id}`, { disabled: true }]],
  deletion: ({ user_id }) => [['DELETE', `/admin/users/${user_id}`]],
  refund: ({ name }) => [['POST', `/admin/orders/${name}/refund`]],
  status: ({ lease }) =>
    ['disabled', 'active'].map((status) => ['PATCH', `/admin/authorizations/${lease}`, { status }]),
  unbinding: ({ binding_id, customer }) => [['DELETE', `/auth/bindings/${binding_id}`, undefined, customer]],
  removal: ({ pool_id, user_id }) => [
    ['DELETE', `/admin/pools/${pool_id}/members/${user_id}`],
    ['POST', `/admin/pools/${pool_id}/members`, { member_ids: [user_id] }],
  ],
};

export function revocationTraffic(traffic, { admin, servers }, { application_id, timedProduct, product_id }) {
  const { history } = traffic;

  /** Repeats a call under one Idempotency-Key, and resolves to its data. */
  async function call(caller, method, path, body?, api = admin) {
    const headers = { 'idempotency-key': randomUUID() };
    const { outcome, data } = await caller.insist(async () => {
      const answer = await api
        .send(method, path, body, { headers, signal: AbortSignal.timeout(ANSWER_MS) })
        .catch(() => {});
      return { outcome: outcomeOf(answer), data: answer?.data };
    }, traffic);
    if (outcome === 'ok') return data;
    throw outcome === 'unknown' ? GAVE_UP : new Error(`${method} ${path} got ${outcome}`);
  }

  async function newCustomer(caller, inPool) {
    const name = randomUUID();
    const post = (path, body, api?) => call(caller, 'POST', path, body, api);
    const { user_id } = await post('/admin/users', { name, role: 'customer' });
    const { token_id, access_token } = await post('/admin/tokens', { user_id, scopes: SCOPES, application_id });
    const customer = apiAs(admin.url, access_token);
    const made = { name, user_id, token_id, customer };
    if (inPool) {
      const { pool_id } = await post('/admin/pools', { product_id, name, seats: 1, member_ids: [user_id] });
      return { ...made, pool_id, target: { pool_id } };
    }
    const { codes } = await post('/admin/codes', { product_id: timedProduct, count: 1, order_id: name });
    const { authorization_id } = await post('/authorizations/activate', { code: codes[0] }, customer);
    const { binding_id } = await post('/auth/bindings', { authorization_id, device_id: name }, customer);
    return { ...made, binding_id, target: { authorization_id } };
  }

  async function live(caller, random) {
    const op = random.pick(Object.keys(REVOCATIONS));
    const made = await newCustomer(caller, op === 'removal');
    let answer;
    async function send(through, op, body) {
      const sent = Date.now();
      answer = await through.post(`/api/v1/auth/leases/${op}`, body, bearer(made.customer.token));
      return history.add(seatRecord(op, body, sent, answer));
    }
    const [device_id, holder] = [made.name, randomUUID()];
    const attempt = { ...made.target, device_id, instance_id: holder };
    const { outcome, lease, generation } = await caller.insist(() => send(caller, 'acquire', attempt), traffic);
    if (outcome !== 'ok') return;
    const claim = {
      authorization_id: lease,
      device_id,
      instance_id: holder,
      lease_id: answer.data.lease_id,
      generation,
    };

    let renewing = true;
    const renewals = servers.map(async (server) => {
      const own = new Caller([server], random);
      while (renewing) await send(own, 'heartbeat', claim).then(() => sleep(5));
      own.close();
    });
    try {
      await sleep(random.below(50));
      const [revoke, restore] = REVOCATIONS[op]({ ...made, lease });
      const record = history.add({ kind: 'revocation', op, lease, holder, sent: Date.now(), outcome: 'unknown' });
      await call(caller, ...revoke);
      Object.assign(record, { ended: Date.now(), outcome: 'ok' });
      if (restore) await call(caller, ...restore);
      // Revoking a token leaves its lease valid. The window stays open whatever was revoked, so a rival must wait.
      const fence =
        op !== 'token' && (await call(caller, 'POST', '/fence/check', { authorization_id: lease, generation }));
      record.passedFence = fence.valid;
      await send(caller, 'acquire', { ...attempt, instance_id: randomUUID() });
      await sleep(20);
    } finally {
      renewing = false;
      await Promise.all(renewals);
    }
  }

  return (caller, random) => live(caller, random).catch((error) => error === GAVE_UP || Promise.reject(error));
}
