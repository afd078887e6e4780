import t from 'tap';
import { UsageRecorder } from '../../src/console/overview/usage.ts';
import { consoleAs } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { device, openShop } from '../support/licensing.ts';
import { member } from '../support/pools.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const { admin } = server;
const clock = await server.database.stopClock();
const staff = await consoleAs(server);
const advanceHours = async (hours) =>
  clock.advanceTo(new Date(Date.parse(await clock.now()) + hours * 3_600_000).toISOString());
const folded = async () => /<details.*<\/details>/s.exec((await staff.open('/console')).text)[0];
/** The value of each bar of a chart, the oldest first. */
const barsOf = ({ text }, title) =>
  [...new RegExp(`aria-label="${title}:.*?</svg>`, 's').exec(text)[0].matchAll(/UTC: (\d+)/g)].map(([, value]) =>
    Number(value),
  );

// Noon, so that no lease spans midnight.
await advanceHours(36 - new Date(await clock.now()).getUTCHours());
const foldedAtFirst = await folded();
const shop = await openShop(admin);

t.test('the menu and the overview fold away what is not in use', async (t) => {
  t.match(foldedAtFirst, /Authorizations.*Pools.*Beds.*Webhooks/s);
  t.notMatch(foldedAtFirst, 'Users');
  t.match(await folded(), /^(?!.*Authorizations).*Pools.*Beds/s);
  t.notMatch(await staff.words('/console'), /Jobs|queue/);
  t.match((await staff.open('/console/beds')).text, '<details open>');
});

t.test("customers see the application's name, logo and support contact", async (t) => {
  const path = `/admin/applications/${shop.application_id}`;
  const svg = '<?xml version="1.0"?>\n<svg xmlns="http://www.w3.org/2000/svg"/>';
  for (const logo of ['', btoa('<html><svg/>'), btoa('plain text'), btoa(svg + ' '.repeat(300_000))]) {
    t.match(await admin.send('PATCH', path, { logo }), { error: 'invalid_request', detail: /PNG, JPEG, WebP or SVG/ });
  }
  const { logo_path } = await admin.patch(path, { logo: btoa(svg), support_contact: 'help@example.com' });
  const image = await fetch(server.url + logo_path);
  t.equal(await image.text(), svg);
  t.match(Object.fromEntries(image.headers), { 'content-type': 'image/svg+xml', 'content-security-policy': /sandbox/ });

  const brand = new RegExp(`· Darkroom</title>.*<img src="${logo_path}".*href="mailto:help@example.com"`, 's');
  const page = async (address) => (await formBrowser(server.url).open(address)).text;
  t.match(await page('/account'), brand, 'of the only application');
  t.notMatch(await page('/console'), 'Darkroom');
  await admin.post('/admin/applications', { name: 'Kiln', redirect_uris: [], support_contact: 'javascript:a@b' });
  t.match(await page(`/sign-in?client_id=${shop.client_id}`), brand);
  t.notMatch(await page('/account'), /Darkroom|Kiln/);
  const buyer = await consoleAs(server, (await shop.sell()).customer);
  t.match((await buyer.open('/account')).text, brand);
  await admin.patch(path, { support_contact: 'javascript:a@b', logo: null });
  t.match((await buyer.open('/account')).text, /^(?!.*<img).*Need help\? javascript:a@b</s);
});

t.test('the overview draws the seats in use and the refusals of each hour', async (t) => {
  const recorder = new UsageRecorder(server.app.services, server.app.http.traffic);
  await recorder.record();
  await advanceHours(2);
  const { customer, authorization_id } = await shop.sell();
  const laptop = device(customer, authorization_id);
  await laptop.acquire();
  for (const _ of [1, 2, 3]) await laptop.tryAcquire();
  await recorder.record();
  await advanceHours(2);
  const page = await staff.open('/console/overview');
  t.same(barsOf(page, 'Seats in use').slice(-4), [0, 1, 0, 0]);
  t.same(barsOf(page, 'Refusals').slice(-4, -1), [0, 3, 0]);
  t.equal(barsOf(await staff.open('/console/overview?period=month'), 'Refusals').length, 30);
});

t.test("a pool's page shows its peak, however short that was", async (t) => {
  const customer = await shop.newCustomer();
  const pool = { product_id: shop.product_id, name: 'Studio', seats: 3, member_ids: [customer.user_id] };
  const { pool_id } = await admin.post('/admin/pools', pool);
  for (const copies of [3, 0, 2, 1]) {
    await advanceHours(24);
    for (let copy = 0; copy < copies; copy++) await member(customer, pool_id).acquire();
  }
  const page = await staff.open(`/console/pools/${pool_id}`);
  t.match(page.text, /the team may need more.*3 at most, and the pool has 3 seats/s);
  t.same(barsOf(page, 'In use at once').slice(-5), [0, 3, 0, 2, 1]);

  const lead = await consoleAs(server, customer);
  t.equal((await lead.open(`/account/pools/${pool_id}`)).url.pathname, '/account');
  await admin.patch(`/auth/pools/${pool_id}/members/${customer.user_id}`, { manager: true });
  t.match(await lead.words(`/account/pools/${pool_id}`), /may need more.*3 at most/, 'and so does its manager’s');
});
