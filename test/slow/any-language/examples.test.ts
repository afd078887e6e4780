import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../../../src/basics/package.ts';
import { BUYER, browser } from '../../client/world.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { openKeyShop } from '../../support/licensing.ts';
import { buildExecutable, run } from '../../support/seat-helper.ts';
import { startServer } from '../../support/server.ts';
import { until } from '../../support/until.ts';

const example = (name) => join(PACKAGE_ROOT, 'docs/examples', name);
const built = await buildExecutable(t);
await run('c++', ['-std=c++17', '-Wall', '-Werror', example('darkroom.cpp'), '-o', join(built, 'darkroom')]);
const python = (await run('python3', ['-c', 'import sys; print(sys.executable)'])).stdout.trim();

const PROGRAMS = {
  'darkroom.py': { command: [python, example('darkroom.py')], signsInWithBrowser: true },
  'darkroom.cpp': { command: [join(built, 'darkroom')], signsInWithBrowser: false },
};
/** A permit is 1 s, and a photo takes at least 0.1 s. */
const PHOTOS_PER_PERMIT = 10;

/** A computer with no Node. Its browser only writes the address down, and its helper notes its process id. */
function computer(t, settings, { command: [file, ...args], signsInWithBrowser }, sale) {
  const HOME = temporaryDirectory(t);
  const script = (name, body) => writeFileSync(join(HOME, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const read = (name) => existsSync(join(HOME, name)) && readFileSync(join(HOME, name), 'utf8');
  script('xdg-open', 'printf %s "$1" > "$HOME/visited"');
  script('leasehold-client', `echo $$ > "$HOME/pid"; exec '${built}/leasehold-client' "$@"`);
  let signedIn = !signsInWithBrowser;

  return async function start(...flags) {
    const child = spawn(file, [...args, ...flags], { env: { ...settings, HOME, PATH: HOME }, detached: true });
    const program = { child, printed: '', closed: false, helperPid: () => Number(read('pid')) };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (program.printed += text));
    // The helper shares the program's standard error, so this waits for both.
    const exited = once(child, 'close').finally(() => (program.closed = true));
    t.teardown(() => program.closed || (process.kill(-child.pid, 'SIGKILL') && exited));
    child.stdin.end(`${sale.code}\n`);
    if (!signedIn) await browser()(await until(() => read('visited')));
    signedIn = true;
    const photos = () => program.printed.match(/Developing/g)?.length ?? 0;
    const prints = (text) => until(() => program.printed.includes(text));
    return Object.assign(program, { exited, photos, prints });
  };
}

async function twoComputers(t, program) {
  const { url, admin } = await startServer(t);
  const shop = await openKeyShop(admin);
  await admin.post('/admin/users', { ...BUYER, role: 'customer' });
  const sale = { code: await shop.issueCode('first') };
  async function refundAndSellAgain() {
    await admin.post('/admin/orders/first/refund');
    sale.code = await shop.issueCode();
  }
  const settings = { LEASEHOLD_URL: url, CLIENT_ID: shop.client_id };
  return [computer(t, settings, program, sale), computer(t, settings, program, sale), refundAndSellAgain];
}

for (const [name, program] of Object.entries(PROGRAMS)) {
  t.test(`${name} waits its turn, follows a crashed copy, and hands over to another computer`, async (t) => {
    t.ok(readFileSync(example(name), 'utf8').trimEnd().split('\n').length < 60, 'it has under 60 lines');
    const [onLaptop, onDesktop, refundAndSellAgain] = await twoComputers(t, program);
    const first = await onLaptop();
    await first.prints('Developing photo 1');
    const second = await onLaptop();
    await second.prints('The seat is waiting');
    t.equal(second.photos(), 0);
    first.child.kill('SIGKILL');
    await first.exited;
    await second.prints('Developing photo 1');

    const moved = await onDesktop('--take-over');
    await moved.prints('Developing photo 1');
    const photosAtHandover = second.photos();
    t.same(await second.exited, [1, null]);
    t.match(second.printed, /The seat has ended. \(lease_revoked\)\n$/);
    t.equal(second.photos(), photosAtHandover, 'the two never worked at once');

    await refundAndSellAgain();
    t.same(await moved.exited, [1, null]);
    await (await onDesktop()).prints('Developing photo 1');
  });

  for (const [fate, signal] of Object.entries({ killed: 'SIGKILL', frozen: 'SIGSTOP' })) {
    t.test(`${name} stops by its own deadline when its helper is ${fate}`, async (t) => {
      const [onLaptop] = await twoComputers(t, program);
      const running = await onLaptop();
      await running.prints('Developing photo 1');
      process.kill(running.helperPid(), signal);
      const permitsSoFar = Math.ceil(running.photos() / PHOTOS_PER_PERMIT);
      t.same(await running.exited, [1, null]);
      t.match(running.printed, /The licence helper (does not answer|has ended)/);
      t.ok(running.photos() <= (permitsSoFar + 1) * PHOTOS_PER_PERMIT, `it stopped at photo ${running.photos()}`);
    });
  }
}
