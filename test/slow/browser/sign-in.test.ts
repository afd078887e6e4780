import { once } from 'node:events';
import { createServer } from 'node:http';
import t from 'tap';
import { approveInBrowser, fillSignIn, openPage } from '../../support/browser.ts';
import { PASSWORD } from '../../support/form-browser.ts';
import { serverWithUser } from '../../support/sign-in.ts';

/** An authorization request whose redirect something answers. */
async function requestWithCallback(t, client) {
  const callback = createServer((_request, response) => response.end('Done')).listen(0, '127.0.0.1');
  await once(callback, 'listening');
  t.teardown(() => callback.close().closeAllConnections());
  const request = client.request({ redirect_uri: `http://127.0.0.1:${callback.address().port}/callback` });
  async function tokensFrom(page) {
    await page.waitForURL(/\/callback\?/);
    return request.exchange({ leftFor: new URL(page.url()) });
  }
  return { url: request.url, tokensFrom };
}

t.test('a customer signs in with the keyboard alone, and nothing is blocked or loaded from elsewhere', async (t) => {
  const { url, client, user, works } = await serverWithUser(t);
  const request = await requestWithCallback(t, client);
  const page = await openPage(t);
  const [hosts, complaints] = [new Set(), []];
  page.on('request', (sent) => hosts.add(new URL(sent.url()).hostname));
  page.on('console', (message) => complaints.push(message.text()));

  await page.goto(request.url);
  await page.locator('#name:focus').waitFor();
  await page.keyboard.type(user.name);
  await page.keyboard.press('Tab');
  await page.keyboard.type(`${user.password}\n`);
  await page.waitForURL(`${url}/oauth/consent/*`);
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  t.ok(await works(await request.tokensFrom(page)));
  t.same([[...hosts], complaints], [['127.0.0.1'], []]);
});

t.test('a visitor signs up on a small phone, where even a long name fits', async (t) => {
  const { url, client, works } = await serverWithUser(t, { allow_signup: true });
  const request = await requestWithCallback(t, client);
  const page = await openPage(t, { viewport: { width: 320, height: 640 } });
  const fits = async () => t.equal(await page.evaluate('document.documentElement.scrollWidth'), 320);

  await page.goto(request.url);
  await page.getByRole('link', { name: 'Create an account' }).click();
  await page.getByLabel('Name').fill(`${'long'.repeat(20)}@example.com`);
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByLabel('Type it again').fill(PASSWORD);
  await fits();
  await page.getByRole('button', { name: 'Create account' }).click();
  await page.waitForURL(/consent/);
  await fits();
  await page.getByRole('button', { name: 'Allow' }).click();
  t.ok(await works(await request.tokensFrom(page)));
  await page.goto(`${url}/account`);
  await fits();
});

t.test('a customer switches account on the consent page, and later removes the application', async (t) => {
  const { url, admin, client, user, works } = await serverWithUser(t);
  await admin.post('/admin/users', { name: 'colleague', role: 'customer', password: PASSWORD });
  const request = await requestWithCallback(t, client);
  const page = await openPage(t);
  await approveInBrowser(page, request.url, { name: 'colleague', password: PASSWORD });
  const theirs = await request.tokensFrom(page);

  await page.goto(request.url);
  await page.getByRole('button', { name: 'Use another account' }).click();
  await fillSignIn(page, user);
  await page.getByRole('button', { name: 'Allow' }).click();
  const own = await request.tokensFrom(page);
  t.ok(await works(own));

  await page.goto(`${url}/account`);
  await page.getByRole('button', { name: 'Remove: Sketchpad' }).click();
  t.match(await page.getByRole('status').textContent(), 'no longer has access');
  t.same([await works(own), await works(theirs)], [false, true]);
});
