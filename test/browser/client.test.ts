import { once } from 'node:events';
import t from 'tap';
import { FileStore, LicenseClient } from '../../src/client/index.ts';
import { approveInBrowser, openPage } from '../support/browser.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { PASSWORD } from '../support/form-browser.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';

t.test('a customer signs in through Chromium, activates a code and holds the seat', async (t) => {
  const { url, admin } = await startServer(t);
  const shop = await openShop(admin);
  const buyer = { name: 'buyer', password: PASSWORD };
  await admin.post('/admin/users', { ...buyer, role: 'customer' });
  const page = await openPage(t);
  const store = new FileStore(temporaryDirectory(t));
  const client = new LicenseClient({ url, clientId: shop.client_id, store, deviceName: 'Studio' });

  await client.ensureSignedIn({ openBrowser: (address) => approveInBrowser(page, address, buyer) });
  await page.getByText('You are signed in').waitFor();
  const license = await client.activate(` ${(await shop.issueCode()).toLowerCase()}\n`);
  t.match(license, { status: 'active', perpetual: true });

  const seat = client.holdSeat(license, { work: (signal) => once(signal, 'abort') });
  t.teardown(() => seat.close());
  await until(() => seat.check());
  t.match(await client.bindings(license), [{ device_name: 'Studio', running: true }]);
  const fence = () => admin.post('/fence/check', { authorization_id: license.authorization_id, generation: 1 });
  t.match(await fence(), { valid: true });
  await seat.close();
  t.match(await fence(), { valid: false });
});
