/** Locks as people meet them: the command, the guide's programs and the console. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { PACKAGE_ROOT } from '../../../src/basics/package.ts';
import { allGone, pidsOf, stateOf } from '../../cli/run-lab.ts';
import { attempt, holding } from '../../locks/calls.ts';
import { newUser } from '../../support/api.ts';
import { runCli, startCli } from '../../support/cli.ts';
import { consoleAs } from '../../support/console.ts';
import { emptyDatabase } from '../../support/database.ts';
import { startServer } from '../../support/server.ts';

const server = await startServer(t, { workers: false });
const billing = await newUser(server.admin, 'billing', 'member', ['locks']);
const env = { LEASEHOLD_URL: server.url, LEASEHOLD_TOKEN: billing.token };
const lock = (t, words, script) => startCli(t, ['lock', ...words.split(' '), '--', 'sh', '-c', script], env);
const tokenOf = async (name) => (await attempt(billing, name).observe()).token;

t.test('a command waits its turn, gets the token, and leaves nothing running or held', async (t) => {
  const holder = await holding(billing, 'deploy', { ttl_seconds: 120 });
  const waiter = lock(t, 'deploy', 'sleep 600 & echo "pids $$ $! token $LEASEHOLD_FENCING_TOKEN"; exit 3');
  const [impatient, interrupted] = [lock(t, '--no-wait deploy', 'echo ran'), lock(t, 'deploy', 'echo ran')];
  t.match(await impatient.exited, { code: 75, stdout: /^$/, stderr: /Not acquired/ });
  await Promise.all([waiter.printed(/Waiting for deploy/), interrupted.printed(/Waiting/)]);
  interrupted.child.kill('SIGINT');
  t.match(await interrupted.exited, { code: 130, stdout: /^$/ });
  await holder.release();
  t.match(await waiter.exited, { code: 3, stdout: `token ${holder.token + 1}` });
  t.same((await pidsOf(waiter)).map(stateOf), ['gone', 'gone']);
  t.equal(await tokenOf('deploy'), null);
});

t.test('a command that ignores TERM is dead before the next grant, though its wrapper is stopped', async (t) => {
  const frozen = lock(t, 'frozen --ttl 4 --grace 1m', `trap '' TERM; sleep 600 & echo "pids $$ $!"; wait`);
  const pids = await pidsOf(frozen);
  frozen.child.kill('SIGSTOP');
  t.ok((await attempt(billing, 'frozen').acquire({ wait_seconds: 25 })).token);
  t.same(pids.map(stateOf), ['gone', 'gone']);
  frozen.child.kill('SIGCONT');
  t.match(await frozen.exited, { code: 76, stderr: /Lost frozen/ });
});

t.test('a refused renewal ends the command, with its grace', async (t) => {
  const { access_token, token_id } = await server.admin.post('/admin/tokens', {
    user_id: billing.user_id,
    scopes: ['locks'],
  });
  const script = `trap 'echo tidied; exit' TERM; sleep 600 & echo "pids $$ $!"; wait`;
  const run = startCli(t, ['lock', '--ttl=4', 'refused', '--', 'sh', '-c', script], {
    ...env,
    LEASEHOLD_TOKEN: access_token,
  });
  const pids = await pidsOf(run);
  await server.admin.delete(`/admin/tokens/${token_id}`);
  t.match(await run.exited, { code: 76, stdout: /tidied/, stderr: /invalid_token/ });
  await allGone(pids);
});

t.test('a command is not taken for a forgotten name', async (t) => {
  t.match(await runCli(t, ['lock', '--', 'sudo', 'true'], env), { code: 1, stderr: /Name the lock first/ });
});

const guide = readFileSync(join(PACKAGE_ROOT, 'docs/locks.md'), 'utf8');
const blocks = (language) =>
  [...guide.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, code]) => code);
const [publisher, candidate] = blocks('js');
const startProgram = (t, code, more) =>
  startCli(t, ['--eval', code], { ...env, ...more }, { main: '--input-type=module', cwd: PACKAGE_ROOT });

t.test("the guide's writers take turns, and its table refuses an earlier token", async (t) => {
  const reports = await emptyDatabase(t);
  await reports.sql(blocks('sql')[0]);
  const publish = () => startProgram(t, publisher, { REPORTS_DATABASE: reports.url }).exited;
  const outputs = (await Promise.all([publish(), publish()])).map(({ stdout, stderr }) => stdout + stderr);
  t.same(outputs.sort(), ['Published edition 1\n', 'Published edition 2\n']);
  await reports.sql('update reports set token = token * 2');
  t.match(await publish(), { code: 1, stderr: /Error: A later holder/ });
  t.same(await reports.sql('select edition from reports'), [{ edition: 2 }]);
});

t.test("the guide's follower leads once the leader has died", async (t) => {
  const first = startProgram(t, candidate, { MY_ADDRESS: '192.0.2.1' });
  const [, token] = await first.printed(/Leading with token (\d+)/);
  const second = startProgram(t, candidate, { MY_ADDRESS: '192.0.2.2' });
  await second.printed(/The leader is 192.0.2.1/);
  first.child.kill('SIGKILL');
  await first.exited;
  await (await server.database.stopClock()).advance(15);
  await second.printed(/The leader is 192.0.2.2/);
  t.ok(Number((await second.printed(/Leading with token (\d+)/))[1]) > Number(token));
});

t.test("a member is shown their own locks, and an admin everyone's", async (t) => {
  await holding(billing, 'mine/<b>', { value: '<script>' });
  await holding(server.admin, 'mine/not');
  const [member, admin] = [await consoleAs(server, billing), await consoleAs(server)];
  t.notMatch((await member.open('/console/locks')).text, /<b>|<script>|mine\/not/);
  t.match(await member.words('/console/locks'), /mine\/<b> \d+ <script>/);
  const words = await admin.words('/console/locks?prefix=mine/');
  for (const shown of ['mine/<b> billing', 'mine/not admin']) t.match(words, shown);
  t.notMatch(words, 'scheduler');
  t.match(await runCli(t, ['locks', '--prefix', 'mine'], env), { stdout: /^NAME.*\nmine\/<b> +\d+ +<script>.*\n$/ });
});
