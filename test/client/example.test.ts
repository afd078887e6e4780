import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';
import { startCli, temporaryDirectory } from '../support/cli.ts';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { BUYER, browser } from './world.ts';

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

t.test('the example is sold, run, quit, run again and moved to another computer', async (t) => {
  const { url, admin, stop } = await startServer(t);
  const shop = await openShop(admin);
  const code = await shop.issueCode('1001');
  await admin.post('/admin/users', { ...BUYER, role: 'customer' });
  const [laptop, desktop] = [1, 2].map(() => computer(t, { LEASEHOLD_URL: url, CLIENT_ID: shop.client_id }));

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

  await admin.post('/admin/orders/1001/refund');
  t.match(await moved.exited, { code: 1, stderr: /^Darkroom cannot run\. The licence has ended/m });
  await laptop.start().printed(/Your licence has ended\. Renew it/);

  await stop();
  t.match(await laptop.start().exited, { code: 1, stderr: /^Darkroom cannot run\. .* cannot be reached.*\n$/ });
});
