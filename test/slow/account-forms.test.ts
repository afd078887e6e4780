/** Drives each form outside the console through a double click and a reload. */
import t from 'tap';
import { ACCOUNT_FORMS } from '../support/account-forms.ts';
import { openPage } from '../support/browser.ts';
import { doubleClick, fillForm, readOutcome } from '../support/double-click.ts';
import { openShop } from '../support/licensing.ts';
import { declareProvider } from '../support/provider.ts';
import { startServer } from '../support/server.ts';
import { startSmtp } from '../support/smtp.ts';

const smtp = await startSmtp(t);
const server = await startServer(t, { env: smtp.env });
const { admin, database, url } = server;
const clock = await database.stopClock();
const shop = await openShop(admin);
await admin.patch(`/admin/applications/${shop.application_id}`, { allow_signup: true });
const items = [{ item_id: 'i', product_id: shop.product_id }];
await admin.put('/admin/orders/A-1', { version: 1, email: 'buyer@example.com', items });
await smtp.delivered(server);
await declareProvider(t, server);
const tab = await openPage(t, { baseURL: url });
const world = { url, admin, clock, shop, tab, withoutMail: await startServer(t, { database, workers: false }) };

for (const { route, open, fields = {}, postsTo, title, leadsTo = /./, mails = 0 } of ACCOUNT_FORMS) {
  t.test(route, async (t) => {
    await tab.goto((await open?.(world)) ?? route);
    const typed = typeof fields === 'function' ? await fields(world) : fields;
    const { centre } = await tab.evaluate(fillForm, { fields: typed, postsTo });
    const first = await doubleClick(tab, database, centre);
    t.match({ ...first, url: tab.url() }, { title: title ?? first.title, problem: undefined, url: leadsTo });
    await tab.reload();
    t.match(await tab.evaluate(readOutcome), { title: first.title, problem: undefined }, 'a reload says the same');
    const sent = await smtp.delivered(server);
    t.equal(sent.length, mails);
    world.link = sent[0]?.link;
  });
}

t.test('a double click leaves one sign-in of each kind', async (t) => {
  const [{ user_id }] = (await admin.get('/admin/users?email=new@example.com')).users;
  const { sign_ins } = await admin.get(`/admin/sign-ins?user_id=${user_id}`);
  t.same(
    sign_ins.map(({ kind }) => kind).filter((kind) => kind !== 'application'),
    ['cli'],
  );
});
