/**
 * Every action of every page of the console, in the order in which they are driven. A new action needs one row.
 *
 * A page's `open` makes what the page shows, and gives its address. In a row, `fields` is what is typed, `about` is
 * part of the form's subject, and `before` runs first. By default a second tab's copy of the form must then be refused.
 * Where the action `repeats` on purpose, it is not sent. Where it `edits`, it is sent untouched and must undo nothing.
 */
import { apiAs } from './api.ts';
import { oauthClient } from './form-browser.ts';
import { device } from './licensing.ts';
import { givePassword } from './passwords.ts';

const SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>';
const CODES = 'code\nK7QD2-M9XWA-3HTNB-8RC4F\n';
const TOKEN = { fields: { name: 'ci', reservations: 'on' }, repeats: true };
const PRODUCT = { fields: { name: 'Kiln Pro' }, repeats: true };
const RENAME = { fields: { name: 'Renamed' }, edits: true };
const EXTEND = { fields: { days: '3' }, repeats: true };
const QUEUED = { wait_seconds: 600, detached: true };

async function openPool(world) {
  const { admin, shop, me } = world;
  await admin.patch(`/admin/applications/${shop.application_id}`, { allow_keys: true });
  const { user_id } = await shop.newCustomer();
  const pool = { product_id: shop.product_id, name: user_id, seats: 2, member_ids: [user_id, me.user_id] };
  const { pool_id } = await admin.post('/admin/pools', pool);
  await admin.patch(`/auth/pools/${pool_id}/members/${me.user_id}`, { manager: true });
  world.colleague = user_id;
  return pool_id;
}

const colleague = { about: (world) => world.colleague };
const TEAM = {
  promote: colleague,
  demote: colleague,
  remove: colleague,
  invite: { repeats: true },
  withdraw: {},
  key: { fields: { name: 'Render farm' }, repeats: true },
  revoke: {},
};

const bobTakes = (bed) => (world) => world.bob.bed('acquire', { bed });

async function queuedJob({ bob, executor }, key) {
  const { run_id } = await bob.acquire(key);
  return (await bob.post('/jobs', { executor: executor.name, run_id, keys: [key] })).job_id;
}

async function bindLaptop({ admin, shop, me }) {
  const scopes = ['license:read', 'license:activate'];
  const token = await admin.post('/admin/tokens', { user_id: me.user_id, application_id: shop.application_id, scopes });
  const api = apiAs(admin.url, token.access_token);
  const [{ authorization_id }] = (await api.get('/auth/entitlements')).authorizations;
  await device(api, authorization_id).bind('Laptop');
}

const giveFactor = ({ database }, { user_id }) =>
  database.sql("insert into second_factors values ($1, 'never asked for', 0, '{}')", [user_id]);

const signInProgram = ({ admin, shop }, user) => oauthClient(admin.url, shop.client_id).signIn(user);

export const PAGES = {
  '/console/applications': { create: { fields: { name: 'Kiln' }, repeats: true } },
  '/console/applications/:id': {
    open: async ({ admin }) =>
      (await admin.post('/admin/applications', { name: 'Loom', redirect_uris: [] })).application_id,
    logo: { file: ['logo.svg', SVG], repeats: true },
    remove_logo: {},
    product: PRODUCT,
    edit: RENAME,
    disable: {},
    enable: {},
  },
  '/console/products': { product: PRODUCT },
  '/console/products/:id': { open: ({ shop }) => shop.product_id, issue: { repeats: true }, edit: RENAME },
  '/console/codes': {
    async open({ shop }) {
      await shop.issueCode('A-1');
      return '?order_id=A-1';
    },
    replace: {},
    issue: { repeats: true },
  },
  '/console/orders/:id': {
    async open({ admin, shop }) {
      const items = [{ item_id: 'a', product_id: shop.product_id }];
      await admin.put('/admin/orders/A-2', { version: 1, email: 'buyer@example.com', items });
      return 'A-2';
    },
    mail: { repeats: true },
    replace: {},
    refund: {},
    lift: {},
  },
  '/console/import': {
    dry_run: { file: ['codes.csv', CODES], fields: ({ shop }) => ({ product_id: shop.product_id }), repeats: true },
    import: { file: ['codes.csv', CODES], fields: ({ shop }) => ({ product_id: shop.product_id }), repeats: true },
  },
  '/console/authorizations/:id': {
    async open({ shop }) {
      const { customer, authorization_id } = await shop.sell();
      await device(customer, authorization_id).acquire({ borrow_seconds: 86_400 });
      return authorization_id;
    },
    write_off: { fields: { reason: 'Stolen' } },
    unbind: {},
    extend: { fields: { days: '3' } },
    terms: { fields: { updates_until: '2040-01-01T00:00:00.000Z' }, edits: true },
    transfers: { repeats: true },
    give: { fields: { name: 'bob' } },
    status: { fields: { status: 'disabled' }, edits: true },
  },
  '/console/pools': { create: { fields: { name: 'Studio', seats: '2' }, repeats: true } },
  '/console/pools/:id': {
    open: openPool,
    ...TEAM,
    add: { fields: { names: 'bob' }, repeats: true },
    edit: { fields: { seats: '5' }, edits: true },
    extend: EXTEND,
    delete: {},
  },
  '/console/proof-keys': { rotate: {}, retire: {} },

  '/console/bed': {
    open: () => '?name=rack-1',
    reserve: {},
    release: {},
    queue: { before: bobTakes('rack-1') },
    cancel_wait: {},
    force_release: { fields: { reason: 'It has hung' } },
    register: {},
    close: { fields: { reason: 'Rewiring' } },
    reopen: {},
    unregister: {},
    report: { before: ({ me }) => me.bed('acquire', { bed: 'rack-1' }), fields: { reason: 'Smoke' } },
  },
  '/console/beds': {
    open: () => '?q=imx8',
    reserve: {},
    release: {},
    reserve_any: { before: bobTakes('rack-3'), repeats: true },
    cancel_wait: {},
  },
  '/console/queue': { cancel_wait: { before: ({ alice }) => alice.bed('acquire', { bed: 'rack-3', ...QUEUED }) } },
  '/console/jobs/:id': {
    cancel: { open: (world) => queuedJob(world, 'bed/rack-2/device/dut') },
    dispose: { open: (world) => queuedJob(world, 'bed/spare/device/dut'), fields: { reason: 'Powered off' } },
  },
  '/console/executors': {
    move: { fields: ({ executor }) => ({ url: `${executor.url}/moved` }), edits: true },
    secret: { repeats: true },
    disable: {},
    enable: {},
    create: { fields: ({ executor }) => ({ name: 'flasher', url: executor.url, prefix: 'bed/' }), repeats: true },
  },

  '/console/subscriptions': { create: { fields: { label: 'branch', v2: 'a' }, repeats: true } },
  '/console/subscriptions/:id': {
    async open({ admin }) {
      const made = await admin.post('/admin/subscriptions', { label: 'office', documents: { v2: 'a' } });
      await fetch(`${admin.url}/sub/v2/${made.key}`);
      return made.subscription_id;
    },
    save: { fields: { v2: 'b' }, edits: true },
    reset: { repeats: true },
    clear: {},
    delete: {},
  },
  '/console/webhooks': { create: { fields: ({ executor }) => ({ name: 'shop', url: executor.url }), repeats: true } },
  '/console/webhooks/:id': {
    open: async ({ admin, executor }) =>
      (await admin.post('/admin/webhooks', { name: 'crm', url: executor.url })).webhook_id,
    edit: { fields: ({ executor }) => ({ url: `${executor.url}/moved` }), edits: true },
    rotate: { repeats: true },
    ping: { repeats: true },
    resendFailed: {
      before: ({ database }) =>
        database.sql("update webhook_deliveries set status = 'failed', task_id = null, ended_at = now()"),
    },
    resend: { repeats: true },
    disable: {},
    enable: {},
    delete: {},
  },
  '/console/mail': { test: { fields: { email: 'me@example.com' }, repeats: true } },

  '/console/users': {
    create: { fields: { name: 'runner' }, repeats: true },
    require: { before: (world) => giveFactor(world, world.me) },
    optional: {},
  },
  '/console/users/:id': {
    async open(world) {
      const user = await world.admin.post('/admin/users', { name: 'leaver', role: 'admin' });
      await signInProgram(world, await givePassword(world.database, user));
      await giveFactor(world, user);
      await world.database.sql(
        "update users set email = 'a@example.com', folded_email = 'a@example.com' where id = $1",
        [user.user_id],
      );
      const { access_token } = await world.admin.post('/admin/tokens', { user_id: user.user_id, scopes: ['admin'] });
      await apiAs(world.admin.url, access_token).post('/admin/tokens', { user_id: 'usr_admin', scopes: ['orders'] });
      return user.user_id;
    },
    end: {},
    'reset-factor': {},
    'remove-address': {},
    revoke_made: {},
    token: TOKEN,
    revoke: {},
    link: { repeats: true },
    edit: RENAME,
    disable: {},
    enable: {},
    delete: {},
  },
  '/console/tokens': { token: TOKEN, revoke: {} },
  '/console/providers': {
    create: {
      fields: ({ provider }) => ({ name: 'second', issuer: provider.issuer, client_id: 'leasehold' }),
      repeats: true,
    },
  },
  '/console/providers/:id': {
    open: ({ provider }) => provider.provider_id,
    unlink: { before: ({ provider }) => provider.signIn('1001') },
    edit: { fields: { label: 'Renamed' }, edits: true },
    disable: {},
    enable: {},
    delete: {},
  },

  '/account/pools/:id': { open: openPool, ...TEAM },
  '/account': {
    redeem: { fields: async ({ shop }) => ({ code: await shop.issueCode() }), repeats: true },
    rename: { before: bindLaptop, fields: { device_name: 'Studio PC' }, edits: true },
    unbind: {},
    end: {
      before: (world) => world.database.sql('delete from second_factors').then(() => signInProgram(world, world.me)),
    },
    remove: {},
    lost: { before: bindLaptop },
  },
};
