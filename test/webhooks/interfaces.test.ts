import t from 'tap';
import { runCli } from '../support/cli.ts';
import { consoleAs, wordsOf } from '../support/console.ts';
import { startServer } from '../support/server.ts';
import { deliveryBecomes, startReceiver } from './receiver.ts';

const server = await startServer(t);
const { admin } = server;

t.test('an admin declares, tries and deletes an endpoint from the command line', async (t) => {
  const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: admin.token };
  const run = async (line) => (await runCli(t, line.split(' '), env)).stdout;
  const receiver = await startReceiver(t, admin, { answer: () => 500 });
  t.match(
    await run(`webhook create crm --url ${receiver.url} --event job.ended`),
    /^events +job.ended$.*^secret +whsec_/ms,
  );
  const { delivery_id } = JSON.parse(await run(`webhook ping ${receiver.name} --json`));
  await deliveryBecomes(admin, delivery_id, { detail: 'It answered 500.' });
  t.match(await run(`delivery list --webhook ${receiver.name}`), /ping +pending +\d +It answered 500/);
  t.equal(await run('webhook delete crm'), 'Done.\n');
});

t.test('the console shows a secret once, shows why a delivery is late, and resends it', async (t) => {
  const staff = await consoleAs(server);
  const receiver = await startReceiver(t, admin, { answer: () => 503 });
  const fields = { name: '<b>crm</b>', url: receiver.url, 'job.ended': 'on' };
  const made = await staff.act('/console/webhooks', 'create', fields);
  t.match(wordsOf(made), /whsec_.*<b>crm<\/b> active/);
  t.notMatch(await staff.words('/console/webhooks'), 'whsec_');

  const page = `/console/webhooks/${receiver.webhook_id}`;
  await staff.act(page, 'ping');
  const [{ delivery_id }] = await receiver.deliveries();
  await deliveryBecomes(admin, delivery_id, { detail: 'It answered 503.' });
  t.match(await staff.words(page), /ping pending .* It answered 503/);
  t.match(await staff.words(`/console/deliveries/${delivery_id}`), `webhook-id ${delivery_id}`);
  receiver.answer = () => 200;
  t.match(wordsOf(await staff.act(page, 'resend')), 'It is on its way again.');
  await deliveryBecomes(admin, delivery_id, { status: 'delivered' });
  t.notMatch(wordsOf(await staff.act(page, 'delete')), receiver.name);
});

t.test('there can be 20 endpoints, however many are declared at once, and a deleted one makes room', async (t) => {
  const { admin, url } = await startServer(t, { workers: false });
  const declare = (name) => admin.send('POST', '/admin/webhooks', { name, url });
  const answers = await Promise.all(Array.from({ length: 22 }, (_, n) => declare(`shop-${n}`)));
  const refused = { status: 400, detail: /20 endpoints at most/ };
  t.match(
    answers.filter(({ error }) => error),
    { length: 2, 0: refused, 1: refused },
  );
  await admin.delete(`/admin/webhooks/${answers.find(({ data }) => data).data.webhook_id}`);
  t.has(await declare('crm'), { status: 200 });
});
