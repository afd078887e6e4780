import t from 'tap';
import { FileStore } from '../../src/client/index.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { oauthClient } from '../support/form-browser.ts';
import { until } from '../support/until.ts';
import { browser, closeLid, holding, openLid, signedInCustomer } from './world.ts';

const NIGHT_SECONDS = 8 * 3600;
const TOKEN_SECONDS = 15 * 60;

t.test('after a night with the lid closed the first check fails, and the work resumes with no sign-in', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  const { seat, log, reaches } = await holding(laptop);
  closeLid(laptop);
  await world.skip(NIGHT_SECONDS);
  openLid(laptop);
  t.notOk(seat.check());
  await reaches('held');
  t.same(log, ['start 1', 'stop paused', 'start 2']);
  const actions = laptop.requests.map(({ action }) => action).filter((action) => !/watch|openid/.test(action));
  t.same(actions, ['acquire', 'heartbeat', 'token', 'heartbeat', 'acquire']);
});

t.test('a seat that was moved during the night is not taken back', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  const { seat } = await holding(laptop);
  closeLid(laptop);
  await world.skip(NIGHT_SECONDS);
  const desktop = world.program();
  await desktop.client.signIn({ openBrowser: browser() });
  const moved = await holding(desktop, { takeOver: true });
  openLid(laptop);
  await world.pass(1);
  t.match(await seat.ended, { code: 'lease_stale' });
  t.same([laptop.sent('acquire').length, laptop.sent('transfer').length], [1, 0]);
  t.ok(moved.seat.check());
});

t.test('callers who find the token expired together share one refresh', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  await world.skip(TOKEN_SECONDS);
  const found = await Promise.all(Array.from({ length: 10 }, () => laptop.client.findLicense()));
  t.same(found, Array(10).fill(world.license));
  t.equal(laptop.sent('token').length, 1);
});

t.test('two windows refresh at the same moment, again and again, and nobody is signed out', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  const directory = temporaryDirectory(t);
  await new FileStore(directory).writeTokens(await laptop.store.readTokens());
  const windows = [1, 2].map(() => world.program(new FileStore(directory)));
  for (let round = 1; round <= 4; round++) {
    for (const window of windows) {
      window.network = async ({ action }, forward) => {
        if (action === 'token') await until(() => windows.every(({ sent }) => sent('token').length === round));
        return forward();
      };
    }
    await world.skip(TOKEN_SECONDS);
    t.same(await Promise.all(windows.map(({ client }) => client.findLicense())), [world.license, world.license]);
  }
});

t.test('a refresh whose answer is lost signs nobody out', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  await world.skip(TOKEN_SECONDS);
  laptop.network = async ({ action }, forward) => {
    const response = await forward();
    if (action === 'token' && laptop.sent('token').length === 1) throw new TypeError('fetch failed');
    return response;
  };
  const { reaches } = laptop.hold();
  await world.pass(2);
  await reaches('held');
  t.equal(laptop.sent('token').length, 2);
});

t.test("a proxy's answer is a network problem, and the credentials are kept", async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  const page = (status) => new Response('<h1>Welcome</h1>', { status, headers: { 'content-type': 'text/html' } });
  const answers = [
    () => new Response(null, { status: 407, headers: { 'proxy-authenticate': 'Basic' } }),
    () => page(200),
    () => page(401),
    () => Response.json({ error: 'blocked' }, { status: 403 }),
  ];
  for (const intercepted of ['acquire', 'openid-configuration', 'token']) {
    for (const answer of answers) {
      await world.skip(TOKEN_SECONDS);
      const tokens = await laptop.store.readTokens();
      // Only a program that has just started asks for the configuration.
      const started = world.program(laptop.store);
      started.network = ({ action }, forward) => (action === intercepted ? answer() : forward());
      const { seat, reaches } = started.hold();
      t.match(await until(() => seat.status.problem), { code: 'network_error' }, `${intercepted}: ${answer}`);
      t.same(await laptop.store.readTokens(), tokens);
      started.network = (_, forward) => forward();
      await world.pass(1);
      await reaches('held');
      await seat.close();
    }
  }
});

t.test('signing out stops the work, frees the seat and ends the sign-in', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  const { seat, log } = await holding(laptop);
  const tokens = await laptop.store.readTokens();
  t.same(await laptop.client.signOut(), { revoked: true });
  t.same(log, ['start 1', 'stop signed_out']);
  t.match(await seat.ended, { code: 'signed_out' });
  t.match(await world.admin.get(`/admin/authorizations/${world.license.authorization_id}`), { held_until: null });
  t.match(await oauthClient(world.url, world.shop.client_id).refresh(tokens), { error: 'invalid_grant' });
  await t.rejects(laptop.client.entitlements(), { code: 'signed_out' });
});

t.test('signing out offline still forgets the tokens', async (t) => {
  const { laptop } = await signedInCustomer(t);
  laptop.unplug();
  t.same(await laptop.client.signOut(), { revoked: false });
  t.notOk(await laptop.client.isSignedIn());
});

t.test('a revoked sign-in stops the work, and only then is the browser opened again', async (t) => {
  const { world, user, laptop } = await signedInCustomer(t);
  let opened = 0;
  const openBrowser = browser(() => opened++);
  await laptop.client.ensureSignedIn({ openBrowser });
  t.equal(opened, 0);
  const { seat } = await holding(laptop);
  const { consents } = await world.admin.get(`/admin/consents?user_id=${user.user_id}`);
  await world.admin.delete(`/admin/consents/${consents[0].consent_id}`);
  t.match(await seat.ended, { code: 'signed_out' });
  await laptop.client.ensureSignedIn({ openBrowser });
  t.equal(opened, 1);
  t.same(await laptop.client.findLicense(), world.license);
});

t.test('a disabled application stops the work, and its sign-in works again once it is restored', async (t) => {
  const { world, laptop } = await signedInCustomer(t);
  const { seat } = await holding(laptop);
  const setDisabled = (disabled) => world.admin.patch(`/admin/applications/${world.shop.application_id}`, { disabled });
  await setDisabled(true);
  t.match(await seat.ended, { code: 'invalid_client', message: /client_id, or it is disabled/ });
  await setDisabled(false);
  t.same(await laptop.client.findLicense(), world.license);
});
