import { Readable } from 'node:stream';
import t from 'tap';
import { BrowserSignIn } from '../../src/seat-helper/browser-sign-in.ts';
import { ParentSeat } from '../../src/seat-helper/parent-seat.ts';
import { answer, MAX_LINE_LENGTH, readLines } from '../../src/seat-helper/protocol.ts';
import { REQUESTS } from '../../src/seat-helper/requests.ts';
import { until } from '../support/until.ts';
import { browser, closeLid, customerWithSeat, newCustomer, openLid } from './world.ts';

/** The helper without its process, on the computer's clock. */
function helperOn(t, { client, clock, unplug }) {
  const helper = { client, signIn: new BrowserSignIn(client), seat: new ParentSeat(client, clock) };
  const ask = async (name, fields = {}) =>
    JSON.parse(JSON.stringify(await answer(REQUESTS, helper, JSON.stringify({ do: name, ...fields }))));
  const reaches = (state) =>
    until(async () => {
      const status = await ask('status');
      return status.state === state && status;
    });
  t.teardown(async () => {
    unplug();
    let released = false;
    helper.seat.release().then(() => (released = true));
    await until(() => clock.run(1000) ?? released);
  });
  return { ask, reaches };
}

async function holdingHelper(t, computer, fields = {}) {
  const helper = helperOn(t, computer);
  await helper.ask('hold', fields);
  await helper.reaches('held');
  return helper;
}

t.test('a seat is handed over only when its parent has said that it stopped', async (t) => {
  const { world, laptop, desktop } = await customerWithSeat(t, { features: ['raw'] });
  const old = await holdingHelper(t, laptop);
  const permit = { state: 'held', work_ms: 1000, features: ['raw'], generation: 1, ...world.license };
  t.same(await old.ask('may_work'), permit);
  t.has(await old.ask('hold'), { error: 'already_holding' });
  t.has(await old.ask('take_over'), { error: 'not_waiting' });

  const next = helperOn(t, desktop);
  await next.ask('hold', { take_over: true });
  await old.reaches('stopping');
  await world.pass(2);
  t.same(await old.ask('may_work'), { state: 'stopping', work_ms: 0 });
  t.has(await next.ask('may_work'), { state: 'waiting', work_ms: 0 });
  t.same(laptop.sent('release'), []);

  await old.ask('stopped');
  t.has(await old.reaches('ended'), { problem: { error: 'lease_revoked' } });
  await next.reaches('held');
});

t.test('without that word, the seat is kept until the longest permit and the margin have passed', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { ask, reaches } = await holdingHelper(t, laptop);
  await ask('may_work', { max_ms: 5000 });
  await ask('may_work', { max_ms: 1 });
  const releasing = ask('release');
  await world.pass(6);
  t.same(laptop.sent('release'), []);
  await world.pass(1);
  t.same(await releasing, { state: 'ended' });
  t.equal(laptop.sent('release').length, 1);

  await Promise.all([ask('hold'), ask('release')]).then(([overtaken]) => t.has(overtaken, { error: 'closed' }));
  await ask('hold');
  t.has(await reaches('held'), { generation: 2 });
});

t.test('a permit never outlasts the lease, and none is given on waking from a long sleep', async (t) => {
  const { world, laptop } = await customerWithSeat(t);
  const { ask, reaches } = await holdingHelper(t, laptop);
  t.has(await ask('may_work', { max_ms: 1e9 }), { work_ms: 60_000 });
  closeLid(laptop);
  await world.skip(100);
  t.has(await ask('may_work', { max_ms: 1e9 }), { work_ms: 18_000 });
  await world.skip(100);
  t.has(await ask('may_work'), { state: 'paused', work_ms: 0 });
  await ask('stopped');
  openLid(laptop);
  await world.pass(6);
  await reaches('held');
  t.has(await ask('may_work'), { work_ms: 1000 });
});

t.test('a customer signs in, tries the product, buys it and signs out', async (t) => {
  const { world, laptop } = await newCustomer(t);
  const { product_id } = world.shop;
  await world.admin.patch(`/admin/products/${product_id}`, { trial_days: 7 });
  const { ask, reaches } = helperOn(t, laptop);
  t.has(await ask('hold'), { error: 'signed_out' });

  const abandoned = ask('sign_in', { open_browser: false });
  const signingIn = ask('sign_in', { open_browser: false, switch_account: true });
  t.has(await abandoned, { error: 'closed' });
  const url = await until(async () => (await ask('status')).sign_in_url);
  t.match(url, /prompt=login/);
  await browser()(url);
  t.same(await signingIn, {});
  t.same(await ask('status'), { signed_in: true, state: 'idle' });

  t.has(await ask('hold'), { error: 'no_license' });
  t.has(await ask('start_trial', { product_id }), { license: { trial: true } });
  t.has(await ask('activate', { code: 'MISTYPED' }), { error: 'code_not_found' });
  t.match(await ask('join_pool', { link: 'https://example.com/lhi_mistyped' }), { error: /^invitation_/ });
  const { license } = await ask('activate', { code: await world.shop.issueCode() });
  t.equal((await ask('licenses')).entitlements.length, 2);
  await ask('hold', { product_id });
  t.has(await reaches('held'), { authorization_id: license.authorization_id });
  t.same(await ask('sign_out'), { revoked: true });
  t.same(await ask('may_work'), { state: 'ended', work_ms: 0 });
});

t.test('each bad line gets an error that names its fault, and the next line is served', async (t) => {
  const helper = { seat: { permit: (ms) => ms, status: () => ({}) } };
  const faults = [
    ['status', /one JSON object/],
    ['[]', /one JSON object/],
    ['null', /one JSON object/],
    ['{"do": "sign_in_with_key", "key": "SECRET', /^(?!.*SECRET).*one JSON object/],
    ['{}', /"do" must be one of: sign_in, /],
    ['{"do": "constructor"}', /"do" must be/],
    ['{"do": "activate"}', /code must be text/],
    ['{"do": "may_work", "ms": 5}', /no field ms. It takes: id, max_ms/],
    ['{"do": "may_work", "__proto__": {}}', /no field __proto__/],
    ['{"do": "may_work", "max_ms": -1}', /max_ms must be a whole number/],
    ['{"do": "may_work", "id": 9007199254740993}', /id must be/],
    ['{"do": "hold", "take_over": "false"}', /take_over must be true or false/],
    [`{"do": "status"}${' '.repeat(3 * MAX_LINE_LENGTH)}`, /at most 65536 characters/],
  ];
  const good = '\uFEFF{"do": "may_work", "id": "é", "max_ms": null}\r\n\r\n{"do": "may_work", "id": 0, "max_ms": 5}';
  const chunks = [...faults.map(([line]) => line), good].join('\n').match(/.{1,1000}/gs);
  const answers = [];
  for await (const line of readLines(Readable.from(chunks))) answers.push(await answer(REQUESTS, helper, line));
  for (const [, detail] of faults) t.match(answers.shift(), { error: 'invalid_request', detail });
  t.same(answers, [
    { id: 'é', work_ms: 1000 },
    { id: 0, work_ms: 5 },
  ]);
});
