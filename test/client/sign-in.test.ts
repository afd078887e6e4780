import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { createServer } from 'node:net';
import t from 'tap';
import { LicenseClient } from '../../src/client/index.ts';
import { approve, formBrowser } from '../support/form-browser.ts';
import { BUYER, browser, DAY_MS, holding, memoryStore, newCustomer } from './world.ts';

const redirectOf = (url) => new URL(new URL(url).searchParams.get('redirect_uri'));

t.test('the usual loopback port is used when it is free, and another when it is taken', async (t) => {
  const { laptop } = await newCustomer(t);
  const squatter = createServer().listen(0, '127.0.0.1');
  await once(squatter, 'listening');
  const usual = `${squatter.address().port}`;
  const ports = [];
  const options = {
    redirectUri: `http://127.0.0.1:${usual}/callback`,
    openBrowser: browser((url) => ports.push(redirectOf(url).port)),
  };
  await laptop.client.signIn(options).finally(() => squatter.close());
  t.not(ports[0], usual);
  t.same(await laptop.client.entitlements(), []);
  await laptop.client.signIn(options);
  t.equal(ports[1], usual);
});

t.test('a return with the wrong state is turned away, and the sign-in goes on', async (t) => {
  const { laptop } = await newCustomer(t);
  await laptop.client.signIn({
    async openBrowser(url) {
      const { leftFor } = await approve(url, BUYER);
      const stale = new URL(leftFor);
      stale.searchParams.set('state', 'from-an-earlier-tab');
      t.equal((await fetch(stale)).status, 400);
      t.notOk(await laptop.client.isSignedIn());
      await fetch(leftFor);
    },
  });
  t.ok(await laptop.client.isSignedIn());
});

t.test('an ID token with the wrong nonce signs nobody in', async (t) => {
  const { laptop } = await newCustomer(t);
  const openBrowser = browser((url) => url.searchParams.set('nonce', 'another'));
  await t.rejects(laptop.client.signIn({ openBrowser }), { code: 'invalid_id_token' });
  t.notOk(await laptop.client.isSignedIn());
});

t.test('a sign-in that is declined, cancelled, forgotten or never shown says so', async (t) => {
  const { world, laptop } = await newCustomer(t);
  const { client, clock } = laptop;
  async function decline(url) {
    const consent = await (await formBrowser(world.url).open(url)).submit(BUYER);
    await fetch((await consent.submit({ decision: 'deny' })).leftFor);
  }
  await t.rejects(client.signIn({ openBrowser: decline }), { code: 'access_denied' });
  const cancel = new AbortController();
  await t.rejects(client.signIn({ openBrowser: () => cancel.abort(), signal: cancel.signal }), { name: 'AbortError' });
  const walkAway = () => setImmediate(() => clock.run(15 * 60_000));
  await t.rejects(client.signIn({ openBrowser: walkAway }), { code: 'sign_in_timeout' });
  const openBrowser = () => Promise.reject(new Error('no browser'));
  await t.rejects(client.signIn({ openBrowser }), { code: 'browser_failed', message: /no browser/ });
  await client.signIn({ openBrowser, showAddress: browser() });
  t.ok(await client.isSignedIn(), 'unless the customer is shown the address');
  t.equal(clock.timers.size, 0);
});

t.test('an address other than the public one is named as the cause', async (t) => {
  const { world } = await newCustomer(t);
  const alias = 'https://alias.example.com';
  const client = new LicenseClient({
    url: alias,
    clientId: world.shop.client_id,
    store: memoryStore(),
    fetch: (url, init) => fetch(url.replace(alias, world.url), init),
  });
  await t.rejects(client.signIn({ openBrowser: browser() }), { code: 'wrong_issuer' });
});

for (const [direction, errorMs] of [
  ['fast', DAY_MS],
  ['slow', -DAY_MS],
]) {
  t.test(`a computer whose clock is a day ${direction} signs in, refreshes and holds the seat`, async (t) => {
    const { world, laptop } = await newCustomer(t);
    // openid-client reads Date.now. The server shares this process, and must keep the right time.
    const onLaptop = new AsyncLocalStorage();
    const { now } = Date;
    t.capture(Date, 'now', () => now() + (onLaptop.getStore() ?? 0));
    laptop.clock.shiftWall(errorMs);
    await onLaptop.run(errorMs, async () => {
      await laptop.client.signIn({ openBrowser: browser() });
      await world.skip(3600);
      world.license = await laptop.client.activate(await world.shop.issueCode());
      t.equal(laptop.sent('token').length, 2);
      const { seat } = await holding(laptop);
      laptop.unplug();
      await world.pass(117);
      t.ok(seat.check());
      await world.pass(1);
      t.notOk(seat.check());
    });
  });
}
