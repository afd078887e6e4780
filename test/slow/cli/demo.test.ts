import { readdirSync } from 'node:fs';
import t from 'tap';
import { runCli, startCli, temporaryDirectory } from '../../support/cli.ts';
import { wordsOf } from '../../support/console.ts';
import { formBrowser } from '../../support/form-browser.ts';

t.test('the demo tells its story on a server of its own, and leaves nothing behind', async (t) => {
  const TMPDIR = temporaryDirectory(t);
  const { code, stdout, stderr } = await runCli(t, ['demo'], { TMPDIR, DATABASE_URL: 'never read' });
  t.same({ code, stderr }, { code: 0, stderr: '' });
  t.match(stdout, /is active.*generation 1.*lease_conflict.*transfer_pending.*lease_revoked.*generation 1 fails/s);
  t.match(stdout, /holds token \d+.*it is taken.*holds token \d+.*token \d+ fails the check; token \d+ passes/s);
  t.same(readdirSync(TMPDIR), []);
});

t.test('with --keep it serves a seeded console to each role, until it is interrupted', async (t) => {
  const TMPDIR = temporaryDirectory(t);
  const demo = startCli(t, ['demo', '--keep'], { TMPDIR });
  const [, url] = await demo.printed(/open at (\S+)\/console.*Ctrl-C/s);
  const firstPage = async (name) => {
    const [, password] = await demo.printed(new RegExp(`^  ${name} +(\\w+)  `, 'm'));
    return wordsOf(await (await formBrowser(url).open('/console')).submit({ name, password }));
  };
  t.match(await firstPage('lab-owner'), /All beds 12 .* Draining 1 .*Maintenance 1 .* soak-ci/);
  t.notMatch(await firstPage('firmware-dev'), 'soak-ci');
  t.match(await firstPage('film-editor'), 'Studio workstation');
  t.match(await firstPage('operator'), /kernel-ci .* test-runner running/);

  demo.child.kill('SIGINT');
  t.match(await demo.exited, { code: 0, stderr: /^$/ });
  t.same(readdirSync(TMPDIR), []);
});
