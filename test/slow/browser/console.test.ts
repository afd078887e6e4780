import t from 'tap';
import { newUser } from '../../support/api.ts';
import { consoleInBrowser, sendDialog } from '../../support/console.ts';
import { PASSWORD } from '../../support/form-browser.ts';
import { device, openShop } from '../../support/licensing.ts';
import { startServer } from '../../support/server.ts';

const server = await startServer(t);
const { admin } = server;
await server.database.stopClock();
const PHONE = { viewport: { width: 360, height: 700 } };
const follow = (page, name) => page.getByRole('link', { name, exact: true }).first().click();
const notice = (page, hasText) => page.getByRole('status').filter({ hasText }).waitFor();

t.test('with no script, an admin sets up a product, issues a code and finds out who holds its seat', async (t) => {
  const page = await consoleInBrowser(t, server, { name: 'vendor' });
  await page.getByText('Not in use').click();
  await follow(page, 'Applications');
  await sendDialog(page, 'New application', { Name: 'Kiln', 'Redirect URIs': 'http://192.0.2.1/' });
  t.match(await page.getByRole('alert').textContent(), 'Redirect URIs must be https');
  await page.getByLabel('Redirect URIs').fill('http://127.0.0.1/callback');
  await page.getByRole('button', { name: 'Create' }).click();
  await sendDialog(page, 'New product', { Name: 'Kiln Pro' });
  await sendDialog(page, 'Issue codes', { Order: 'SHOP-1' });
  const code = await page.locator('.secret pre').textContent();
  const file = await page.getByRole('link', { name: 'Save these as CSV' }).getAttribute('href');
  t.equal(await (await fetch(file)).text(), `code\r\n${code}\r\n`);

  const [{ application_id }] = (await admin.get('/admin/applications?name=Kiln')).applications;
  const buyer = await newUser(admin, 'potter', 'customer', ['license:read', 'license:activate'], application_id);
  const { authorization_id } = await buyer.post('/authorizations/activate', { code });
  const laptop = device(buyer, authorization_id);
  const lease = await laptop.acquire({ device_name: 'Laptop' });

  await page.getByRole('searchbox').fill('SHOP-1');
  await page.keyboard.press('Enter');
  await follow(page, 'potter');
  await page.getByText('Laptop holds the seat').waitFor();
  t.equal(await page.locator('.timeline rect.held').count(), 1);
  await sendDialog(page, 'Change status', { Status: { choose: 'Disabled' } });
  await page.getByRole('listitem').filter({ hasText: 'The lease of Laptop was revoked' }).waitFor();
  t.match(await laptop.tryHeartbeat(lease), { error: 'authorization_inactive' });
});

t.test('on a phone, a customer redeems a code, unbinds a device by keyboard and changes their password', async (t) => {
  const shop = await openShop(admin);
  const { customer, authorization_id } = await shop.sell();
  await device(customer, authorization_id).acquire({ device_name: 'Laptop' });
  const page = await consoleInBrowser(t, server, customer, PHONE);
  await page.getByLabel('Redeem a code').fill(await shop.issueCode());
  await page.keyboard.press('Enter');
  await notice(page, 'The code is redeemed');
  t.equal(await page.getByRole('heading', { name: 'Darkroom Pro' }).count(), 2);

  await page
    .getByRole('row', { name: 'Laptop' })
    .filter({ hasText: 'in use' })
    .getByRole('button', { name: 'Unbind' })
    .press('Enter');
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Enter');
  await notice(page, 'The device is unbound');
  t.same((await customer.get(`/auth/bindings?authorization_id=${authorization_id}`)).bindings, []);

  await follow(page, 'Change password');
  await page.getByLabel('Current password').fill(PASSWORD);
  for (const label of ['New password', 'Type it again']) await page.getByLabel(label).fill('another good password');
  await page.keyboard.press('Enter');
  await notice(page, 'Your password is saved');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.waitForURL(/sign-in/);
});

t.test('the overview follows the seats by itself, and says when it no longer can', async (t) => {
  const { customer, authorization_id } = await (await openShop(admin)).sell();
  const page = await consoleInBrowser(t, server, { name: 'watcher' }, { javaScriptEnabled: true });
  await page.getByRole('button', { name: 'Live' }).waitFor();
  await page.getByRole('heading', { name: 'Overview' }).selectText();
  await page.getByRole('button', { name: 'Paused' }).waitFor();
  await page.evaluate('getSelection().removeAllRanges()');
  await page.getByRole('link', { name: 'Week' }).focus();
  await device(customer, authorization_id).acquire({ device_name: 'Newcomer' });
  await page.getByRole('cell', { name: 'Newcomer' }).waitFor();
  t.equal(await page.evaluate('document.activeElement.textContent'), 'week', 'the focus stops nothing, and stays');
  await page.context().clearCookies();
  await page.getByRole('button', { name: 'Signed out' }).waitFor();
  t.equal(await page.getByRole('cell', { name: 'Newcomer' }).count(), 1);
});

t.test("users' text stays text, and however long it is, each page fits a phone", async (t) => {
  const name = `"'></textarea></title><i>${'w'.repeat(200)}`;
  const shop = await openShop(admin, { name });
  await admin.patch(`/admin/applications/${shop.application_id}`, { name });
  const { customer, authorization_id } = await shop.sell(name);
  const { user_id } = await admin.patch(`/admin/users/${customer.user_id}`, { name });
  await device(customer, authorization_id).acquire({ device_name: name });
  await admin.post('/admin/tokens', { user_id: 'usr_admin', name, scopes: ['orders'] });
  await admin.post('/admin/executors', { name, url: 'http://192.0.2.1/', prefix: 'lab/' });
  const { subscription_id } = await admin.post('/admin/subscriptions', { user_id, documents: { v2: name } });

  const page = await consoleInBrowser(t, server, { name: `${name}!` }, PHONE);
  const hosts = new Set();
  page.on('request', (request) => hosts.add(new URL(request.url()).origin));
  const lists = [
    'overview',
    'authorizations',
    'codes',
    'products',
    'applications',
    'users',
    'tokens',
    'executors',
    'subscriptions',
  ];
  const others = [
    `authorizations/${authorization_id}`,
    `products/${shop.product_id}`,
    `applications/${shop.application_id}`,
    `users/${user_id}`,
    `subscriptions/${subscription_id}`,
    `search?${new URLSearchParams({ q: name })}`,
    '../account',
  ];
  for (const path of [...lists, ...others]) {
    await page.goto(`/console/${path}`);
    const seen = await page.evaluate(`({ text: document.querySelector('main').innerText,
      markup: document.querySelectorAll('i').length, width: document.documentElement.scrollWidth })`);
    t.same([seen.text.includes(name), seen.markup, seen.width], [true, 0, PHONE.viewport.width], path);
  }
  t.same([...hosts], [server.url]);
});
