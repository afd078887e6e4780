import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import t from 'tap';
import { PACKAGE_ROOT } from '../../src/package.ts';
import { CLI, startCli, temporaryDirectory } from '../support/cli.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';
import { until } from '../support/until.ts';
import { BUYER, browser } from './world.ts';

/** Runs the guide's first commands as they are printed. */
async function followGuide(t, url) {
  const [, commands] = /```sh\n(.*?)```/s.exec(readFileSync(join(PACKAGE_ROOT, 'docs/vendors.md'), 'utf8'));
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
  const { url, admin } = await startServer(t);
  const { clientId, code } = await followGuide(t, url);
  await admin.post('/admin/users', { ...BUYER, role: 'customer' });
  const [laptop, desktop] = [1, 2].map(() => computer(t, { LEASEHOLD_URL: url, CLIENT_ID: clientId }));

  const first = laptop.start();
  await laptop.signIn();
  await first.printed(/Activation code/);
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
});
