import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { sweepLocks } from '../../src/locks/sweep.ts';
import { holding, waiting, waits } from '../locks/calls.ts';
import { apiAs, newUser } from '../support/api.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { newLocks, outcomes } from './locks-model.ts';
import { search } from './search.ts';
import { explain } from './seats-checker.ts';
import { intent, oneOf } from './seats-traffic.ts';

const first = await startServer(t, { workers: false });
const servers = [first, await startServer(t, { database: first.database, workers: false })];
const clock = await first.database.stopClock();
const users = {
  billing: await newUser(first.admin, 'billing', 'member', ['locks']),
  search: await newUser(first.admin, 'search', 'member', ['locks']),
};
let runs = 0;

const lock = { user: oneOf('billing', 'billing', 'billing', 'search'), name: oneOf('a', 'a', 'b') };
/** One of the latest grants, as it was given or with one part wrong. */
const grant = {
  back: oneOf(0, 0, 0, 1, 1, 2, 4),
  forged: oneOf(...Array(9).fill({}), { holder: 'stranger' }, { token: 1 }, { user: 'search' }),
};
const step = fc.record({
  intent: fc.oneof(
    intent(10, 'acquire', { ...lock, ttl: oneOf(undefined, 1, 2, 120), value: oneOf(undefined, '', 'x') }),
    intent(3, 'retry', grant),
    intent(6, 'renew', grant),
    intent(7, 'release', grant),
    intent(3, 'check', grant),
    intent(3, 'observe', lock),
    intent(2, 'list', lock),
    intent(2, 'sweep'),
  ),
  server: fc.nat(1),
  twice: oneOf(false, false, true),
});
const round = fc.record({
  tickMs: oneOf(0, 0, 0, 0, 1, 1000, 20_000, 'to a deadline', 'almost'),
  steps: fc.array(step, { minLength: 1, maxLength: 3 }),
});

async function call(server, prefix, { kind, user, name, holder, token, ttl, value, ms }) {
  if (kind === 'tick') await clock.advance(ms / 1000);
  if (kind === 'sweep') await sweepLocks(server.app.services.batchDb);
  if (!user) return { status: 200, data: {} };
  const api = apiAs(server.url, users[user].token);
  if (kind === 'list') {
    const { locks } = await api.get(`/locks?prefix=${prefix}`);
    return { status: 200, data: Object.fromEntries(locks.map((row) => [row.name.slice(prefix.length), row.token])) };
  }
  const claim = { holder: holder?.padEnd(16, '.'), token };
  const body =
    { acquire: { holder: claim.holder, ttl_seconds: ttl, value }, check: { token }, observe: {} }[kind] ?? claim;
  const { code, message, detail, fix, headers, ...answer } = await api.send('POST', `/locks/${kind}`, {
    name: prefix + name,
    ...body,
  });
  return answer;
}

function tickOf(tickMs, { now, grants }) {
  const ahead = Object.values(grants).map(({ deadline }) => deadline - now);
  const nextMs = Math.min(...ahead.filter((ms) => ms > 0), 120_000);
  return { kind: 'tick', ms: { 'to a deadline': nextMs, almost: nextMs - 1 }[tickMs] ?? tickMs };
}

t.test('two servers decide locks as the model does, in some serial order', async (t) => {
  async function play(rounds, reached) {
    const prefix = `run-${runs++}/`;
    const send = async (server, request) => ({ request, answer: await call(servers[server], prefix, request) });
    const granted = [];
    let holders = 0;
    const requestFor = ({ kind, back, forged, ...rest }) => {
      if (back === undefined) return { kind, ...rest, holder: `holder-${holders++}` };
      const earlier = granted.at(-1 - back);
      return earlier && { ...earlier, ...forged, kind: kind === 'retry' ? 'acquire' : kind };
    };
    let states = [newLocks(Date.parse(await clock.now()))];
    for (const { tickMs, steps } of rounds) {
      if (tickMs) states = explain(outcomes, states, [await send(0, tickOf(tickMs, states[0]))]);
      const sending = steps.flatMap(({ intent, server, twice }) => {
        const request = requestFor(intent);
        return request ? (twice ? [0, 1] : [server]).map((index) => send(index, request)) : [];
      });
      const exchanges = await Promise.all(sending);
      states = explain(outcomes, states, exchanges);
      for (const { request, answer } of exchanges) {
        if (request.kind === 'acquire' && answer.data) granted.push({ ...request, token: answer.data.token });
        reached.add(`${request.kind} ${answer.error ?? answer.data.valid ?? 'ok'}`);
      }
    }
  }
  const worthReaching = [
    'acquire lock_held',
    'renew ok',
    'renew lock_lost',
    'release ok',
    'release lock_lost',
    'check true',
    'check false',
  ];
  await search(t, fc.noBias(fc.array(round, { maxLength: 40, size: 'max' })), play, { runs: 20, worthReaching });
});

/** The model of a queue is a list. */
t.test('a lock passes to the earliest waiter that is still there and still has its token', async (t) => {
  const { billing } = users;
  async function play(fates, reached) {
    const name = `queue-${runs++}`;
    const holder = await holding(billing, name);
    const waiters = [];
    for (const fate of fates) {
      const own =
        fate === 'revoked' &&
        (await first.admin.post('/admin/tokens', { user_id: billing.user_id, scopes: ['locks'] }));
      const hangUp = new AbortController();
      const api = own ? apiAs(first.url, own.access_token) : billing;
      const waiter = await waiting(first, name, { api, signal: hangUp.signal, value: `${waiters.length}` });
      waiters.push({ fate, own, hangUp, waiter, answer: waiter.answer.catch(() => ({})) });
      reached.add(fate);
    }
    try {
      for (const { fate, own, hangUp } of waiters) {
        if (own) await first.admin.delete(`/admin/tokens/${own.token_id}`);
        if (fate === 'leaves') hangUp.abort();
      }
      await until(async () => (await waits(first)) === fates.filter((fate) => fate !== 'leaves').length);
      await holder.release();
      for (const [index, { fate, waiter, answer }] of waiters.entries()) {
        if (fate === 'revoked') assert.equal((await answer).error, 'invalid_token');
        if (fate !== 'stays') continue;
        const { token, value } = await until(() => holder.observe().then((seen) => seen.token && seen), 5000);
        assert.equal(value, `${index}`);
        assert.equal((await answer).token, token);
        await waiter.release();
      }
      assert.equal((await holder.observe()).token, null);
    } finally {
      for (const { hangUp } of waiters) hangUp.abort();
    }
  }
  const fates = fc.array(oneOf('stays', 'stays', 'leaves', 'revoked'), { minLength: 2, maxLength: 6 });
  await search(t, fc.noBias(fates), play, { runs: 6, worthReaching: ['stays', 'leaves', 'revoked'] });
});
