import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { apiAs } from '../support/api.ts';
import { CLI, runCli, startCli, temporaryDirectory } from '../support/cli.ts';
import { openShop } from '../support/licensing.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { BUYER, browser } from './world.ts';

const GUIDE = readFileSync(join(PACKAGE_ROOT, 'docs/vendors.md'), 'utf8');

/** Runs the guide's first commands as they are printed. */
async function followGuide(t, url) {
  const [, commands] = /```sh\n(.*?)```/s.exec(GUIDE);
  const env = {
    NODE: process.execPath,
    CLI,
    HOME: temporaryDirectory(t),
    LEASEHOLD_URL: url,
    LEASEHOLD_TOKEN: ADMIN_TOKEN,
  };
  const { stdout } = await promisify(execFile)(
    '/bin/sh',
    ['-ec', `leasehold() { "$NODE" "$CLI" "$@"; }\n${commands}`],
    { env },
  );
  return { clientId: /client_id\W+(\S+)/.exec(stdout)[1], code: stdout.trim().split('\n').at(-1) };
}

/** A home directory, whose system browser only writes the address down. */
function computer(t, settings) {
  const HOME = temporaryDirectory(t);
  const [BROWSER, visited] = [join(HOME, 'open'), join(HOME, 'visited')];
  writeFileSync(BROWSER, '#!/bin/sh\nprintf %s "$1" > "$HOME/draft" && mv "$HOME/draft" "$HOME/visited"\n', {
    mode: 0o755,
  });
  const env = { ...settings, HOME, BROWSER, PATH: `${HOME}:${process.env.PATH}` };
  return {
    start: (...args) => startCli(t, args, env, { main: join(PACKAGE_ROOT, 'docs/examples/darkroom.mjs') }),
    signIn: async () => browser()(await until(() => existsSync(visited) && readFileSync(visited, 'utf8'))),
  };
}

t.test("the guide's example is sold, run, quit, run again and moved to another computer", async (t) => {
  const { url, admin, stop } = await startServer(t);
  const { clientId, code } = await followGuide(t, url);
  await admin.post('/admin/users', { ...BUYER, role: 'customer' });
  const [laptop, desktop] = [1, 2].map(() => computer(t, { LEASEHOLD_URL: url, CLIENT_ID: clientId }));

  const first = laptop.start();
  await laptop.signIn();
  await first.printed(/Activation code/);
  t.match(first.output.stderr, `go to:\n${url}/oauth/authorize?`);
  first.child.stdin.write('MISTYPED\n');
  await first.printed(/not known/);
  first.child.stdin.write(`${code}\n`);
  await first.printed(/Developing photo 1/);

  const second = laptop.start();
  await second.printed(/In use until \d/);
  first.child.kill('SIGINT');
  t.match(await first.exited, { code: 0, stdout: /Saved\.\n$/ });
  await second.printed(/Developing photo 1/);

  const moved = desktop.start('--take-over');
  await desktop.signIn();
  await moved.printed(/Developing photo 1/);
  t.match(await second.exited, { code: 1, stdout: /Saved\.\n$/, stderr: /lease_revoked/ });

  await stop();
  t.match(await laptop.start().exited, { code: 1, stderr: /^Darkroom cannot run\. .* cannot be reached.*\n$/ });
});

t.test("the guide's shop token issues a code for an order, and refunds it", async (t) => {
  const { url, admin } = await startServer(t);
  const { product_id } = await openShop(admin);
  const [, command] = /^leasehold (token create .*)$/m.exec(GUIDE);
  const { stdout } = await runCli(t, command.split(' '), { LEASEHOLD_URL: url, LEASEHOLD_TOKEN: ADMIN_TOKEN });
  const shop = apiAs(url, /access_token\W+(\S+)/.exec(stdout)[1]);
  const order = JSON.parse(/-d '(.*)'/.exec(GUIDE)[1].replace('…', product_id));
  const { items } = await shop.put('/admin/orders/1001', order);
  t.equal(items[0].codes.length, 1);
  t.same((await shop.put('/admin/orders/1001', order)).items, items);
  const refund = { version: 2, items: [{ ...order.items[0], status: 'refunded' }] };
  t.same((await shop.put('/admin/orders/1001', refund)).items[0].codes, []);
});
