import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { DOCUMENTS, eventFor, fetchFeed, startFeeds } from '../../subscriptions/feeds.ts';
import { gatewayEnv, startGatewayProcess, startLink } from '../../subscriptions/gateways.ts';
import { runCli, temporaryDirectory } from '../../support/cli.ts';

t.test('an admin runs a subscription from start to end', async (t) => {
  const { url, admin } = await startFeeds(t);
  const env = { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: admin.token };
  const cli = (line, input?) => runCli(t, ['subscription', ...line.split(' ')], env, input);
  await admin.post('/admin/users', { name: 'reader', role: 'customer' });
  const file = join(temporaryDirectory(t), 'feed.txt');
  writeFileSync(file, 'line ✓\r\n');

  const [, key] = /^key +(\S+)/m.exec((await cli(`create --user reader --v2 ${file}`)).stdout);
  t.equal((await fetchFeed(url, key, { headers: { 'user-agent': 'Reader/3' } })).text, 'line ✓\r\n');
  t.match(await cli('records --user reader'), { stdout: /reader +v2 +127.0.0.1 +Reader\/3/ });
  t.match(await cli('delete-records --user reader'), { stdout: /deleted +1/ });
  await cli('set-documents --user reader --cat -', 'piped');
  const reset = JSON.parse((await cli('reset --user reader --json')).stdout);
  t.equal((await fetchFeed(url, reset.key, { client: 'cat' })).text, 'piped');
  t.match(await cli(`delete ${reset.subscription_id}`), { code: 0 });

  const [list, shown, missing, unreadable, directory] = await Promise.all([
    cli('list'),
    cli('show --label kiosk'),
    cli('reset --user reader'),
    cli('create --label new --v2 -', Buffer.from('\ufeffwide', 'utf16le')),
    cli('create --label new --v2 /'),
  ]);
  t.match([list.stdout, shown.stdout], [/kiosk +- +v2, cat/, /label +kiosk/]);
  t.match(
    [missing, unreadable, directory],
    [
      { code: 1, stderr: 'has no subscription' },
      { code: 1, stderr: 'not UTF-8' },
      { code: 1, stderr: '/ cannot be read: illegal operation on a directory.' },
    ],
  );
});

t.test('events that were set aside are listed, and can be sent again by hand', async (t) => {
  const { url, kiosk, receipts } = await startFeeds(t);
  const env = gatewayEnv(t, url);
  const directory = join(env.LEASEHOLD_GATEWAY_DIR, 'set-aside');
  mkdirSync(directory);
  const [good, bad] = [eventFor(kiosk.key), eventFor('never issued')];
  for (const event of [good, bad]) writeFileSync(join(directory, `${event.eventId}.json`), JSON.stringify(event));

  t.match(await runCli(t, ['gateway', 'set-aside'], env), { stdout: good.eventId });
  t.match(await runCli(t, ['gateway', 'resend'], env), {
    code: 1,
    stdout: '1 acknowledged, 1 still',
    stderr: bad.eventId,
  });
  t.same([await receipts(), readdirSync(directory)], [[good.eventId], [`${bad.eventId}.json`]]);
});

t.test('a bad setting stops the gateway with a message that names it', async (t) => {
  const { url } = await startLink(t, undefined);
  const settings = { LEASEHOLD_GATEWAY_UPSTREAM: '', SUBSCRIPTION_SYNC_SECRET: '', LEASEHOLD_GATEWAY_TIMEOUT_MS: '3s' };
  for (const [name, value] of Object.entries(settings)) {
    const env = gatewayEnv(t, url, { [name]: value });
    t.match(await runCli(t, ['gateway'], env), { code: 1, stderr: `${name} must be` });
  }
});

t.test('the gateway loads no database code', async (t) => {
  const { url, kiosk } = await startFeeds(t);
  const gateway = await startGatewayProcess(t, gatewayEnv(t, url, { NODE_DEBUG: 'esm' }));
  t.equal((await fetchFeed(gateway.url, kiosk.key)).text, DOCUMENTS.v2);
  gateway.child.kill('SIGTERM');
  const loaded = new Set((await gateway.exited).stderr.match(/file:\/\/[^\s'"]+\.m?js\b/g));
  t.ok([...loaded].some((file) => file.endsWith('/gateway/backlog.js')));
  t.same(
    [...loaded].filter((file) => /\/src\/db\/|\/node_modules\/pg/.test(file)),
    [],
  );
});
