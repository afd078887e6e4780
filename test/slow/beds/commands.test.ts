import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { INVENTORY, openBedLab } from '../../beds/bed-lab.ts';
import { runCli, startCli, temporaryDirectory } from '../../support/cli.ts';

const as =
  (t, user) =>
  (...args) =>
    runCli(t, ['bed', ...args], user.env);

t.test('an admin publishes a file as it was saved, and sees the difference first', async (t) => {
  const { admin } = await openBedLab(t);
  const bed = as(t, admin);
  const file = join(temporaryDirectory(t), 'beds.yaml');
  const changed = INVENTORY.replace('imx8, site: lab-a', 'imx8, site: Zürich').replace('rack-2', 'rack-4');

  writeFileSync(file, `\uFEFF${changed.replaceAll('\n', '\r\n')}`);
  const difference = '+ rack-4\n- rack-2\n~ rack-3\n    label site: "lab-a" -> "Zürich"\n';
  t.match(await bed('publish', file, '--dry-run'), { code: 0, stdout: `${difference}Nothing was published.` });
  t.match(await bed('publish', file), { code: 0, stdout: `${difference}Published version 2, with 3 beds` });
  t.equal((await bed('inventory', '1')).stdout, INVENTORY);
  t.match(await bed('versions'), { stdout: /\n2 .*\n1 / });

  writeFileSync(file, changed, 'latin1');
  t.match(await bed('publish', file), { code: 1, stderr: /not UTF-8 text/ });
  writeFileSync(file, '');
  t.match(await bed('publish', file), { code: 1, stderr: /Line 1: The file is empty/ });
});

t.test('every action is a command that prints its conclusion', async (t) => {
  const lab = await openBedLab(t);
  const [alice, bob] = [as(t, lab.alice), as(t, lab.bob)];
  t.match(await alice('register', 'rack-1'), { stdout: /rack-1 is yours/ });
  t.match(await bob('search', '--need', 'board=rpi5', '--limit', '1'), { stdout: /Found 2 beds.*--after "rack-1"/s });
  const run = JSON.parse((await bob('acquire', '--need', 'fw=1.10', '--json')).stdout);
  t.match(await alice('facts', 'rack-1'), { stdout: /held by bob's run.*192\.0\.2\.10:7001/s });
  t.match(await alice('maintenance', 'rack-1', '--reason', 'fan \x1b[2J'), { stdout: 'maintenance: "fan \\u001b[2J"' });
  t.match(await alice('maintenance', 'rack-1', '--end'), { stdout: /not under maintenance/ });
  const eviction = ['force-release', 'rack-1', '--device', 'power', '--reason', 'sparks', '--expected-run', run.run_id];
  t.match(await bob(...eviction), { code: 1, stderr: /not_owner.*\nfix: / });
  t.match(await alice(...eviction), { stdout: /Took back power of rack-1/ });
  t.match(await bob('extend', 'rack-1', '--hours', '2'), { code: 1, stderr: /no time limit/ });
  t.match(await bob('release', '--run', run.run_id), { stdout: /Released rack-1/ });
  t.match(await alice('unregister', 'rack-1'), { stdout: /no owner/ });
});

t.test('an interrupted acquire leaves the queue', async (t) => {
  const { alice, bob, waiters } = await openBedLab(t);
  await bob.bed('acquire', { bed: 'rack-1' });
  const waiting = startCli(t, ['bed', 'acquire', 'rack-1', 'rack-2', '--wait'], alice.env);
  await waiting.printed(/Waiting for rack-1 and rack-2/);
  waiting.child.kill('SIGINT');
  t.match(await waiting.exited, { code: 1, stderr: /Interrupted/ });
  t.same(await waiters(), []);
});
