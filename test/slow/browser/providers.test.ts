import t from 'tap';
import { FileStore, LicenseClient } from '../../../src/client/index.ts';
import { openPage } from '../../support/browser.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { openShop } from '../../support/licensing.ts';
import { declareProvider } from '../../support/provider.ts';
import { startServer } from '../../support/server.ts';

t.test("a customer signs in to an application through the vendor's provider, with scripts off", async (t) => {
  const server = await startServer(t, { workers: false });
  const shop = await openShop(server.admin);
  const acme = await declareProvider(t, server);
  acme.people['17'] = { preferred_username: 'buyer' };
  const page = await openPage(t);
  const store = new FileStore(temporaryDirectory(t));
  const client = new LicenseClient({ url: server.url, clientId: shop.client_id, store, deviceName: 'Studio' });

  await client.signIn({
    async openBrowser(address) {
      await page.goto(address);
      await page.getByRole('button', { name: 'Continue with Acme' }).click();
      await page.getByLabel('Staff number').fill('17');
      await page.getByRole('button', { name: 'Log in' }).click();
      await page.getByRole('button', { name: 'Allow' }).click();
    },
  });
  await page.getByText('You are signed in').waitFor();
  t.match(await client.activate(await shop.issueCode()), { status: 'active' });
  await page.goto(`${server.url}/linked-accounts`);
  t.match(await page.getByRole('listitem').innerText(), /Acme\s+Linked to buyer/);

  await server.admin.patch(`/admin/providers/${acme.provider_id}`, { label: 'W'.repeat(60) });
  await page.setViewportSize({ width: 360, height: 700 });
  await page.goto(`${server.url}/sign-in`);
  t.equal(await page.evaluate('document.documentElement.scrollWidth'), 360, 'a long label fits a phone');
});
