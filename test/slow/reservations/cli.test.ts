import t from 'tap';
import { runCli, startCli } from '../../support/cli.ts';
import { stoppedLab } from '../../support/lab.ts';

const envOf = ({ url, token }) => ({ LEASEHOLD_URL: url, LEASEHOLD_TOKEN: token });
const cliOf =
  (t, user) =>
  (...args) =>
    runCli(t, args, envOf(user));

t.test('keys are declared, owned, held and taken back from the command line', async (t) => {
  const lab = await stoppedLab(t);
  const [admin, alice, bob, carol] = [lab.admin, lab.alice, lab.bob, lab.carol].map((user) => cliOf(t, user));
  await admin('space', 'create', 'rig/', '--max-ttl', '900');
  t.match((await bob('space', 'list')).stdout, /rig\/ +900/);
  await alice('lease', 'register', 'rig/台/');
  const { run_id } = JSON.parse(
    (await bob('lease', 'acquire', 'rig/台/a', 'rig/台/b', '--ttl', '60', '--json')).stdout,
  );
  t.match((await bob('lease', 'renew', 'rig/台/a', '--run', run_id, '--ttl', '90')).stdout, /renew +rig\/台\/a/);
  t.match((await admin('lease', 'list')).stdout, new RegExp(`OWNER +HOLDER +RUN.*\nrig/台/a +alice +bob +${run_id}`));
  t.match((await alice('lease', 'list', 'rig/')).stdout, /rig\/台\/a +you +bob/);
  t.notMatch((await carol('lease', 'list')).stdout, /alice|bob/);

  t.match(await carol('lease', 'release', 'rig/台/a', '--reason', 'mine'), { code: 1, stderr: /not_owner.*\nfix: / });
  t.match(await alice('lease', 'release', 'rig/台/a'), { code: 1, stderr: /--reason/ });
  t.match((await alice('lease', 'release', 'rig/台/a', '--reason', 'smoke')).stdout, run_id);
  await bob('lease', 'release', 'rig/台/b', '--run', run_id);
  await admin('lease', 'register', 'rig/台/', '--owner', 'carol', '--reason', 'new team');
  t.match((await admin('lease', 'list')).stdout, /rig\/台\/ +carol +-/);
  await carol('lease', 'unregister', 'rig/台/', '--reason', 'scrapped');
  t.match((await admin('lease', 'history', 'rig/')).stdout, /carol.*scrapped\n.*new team\n.*bob.*\n.*alice.*smoke/);

  t.match(await admin('verify'), { code: 0, stdout: /log entries +8\n.*verify: ok/s });
  await lab.database.sql("update leases set generation = 7 where key = 'rig/台/b'");
  t.match(await admin('verify'), { code: 1, stdout: /rig\/台\/b.*verify: failed/s });
});

t.test('an interrupted wait leaves the queue', async (t) => {
  const { alice, bob } = await stoppedLab(t);
  await alice.acquire('lab/a');
  const { child, printed, exited } = startCli(t, ['lease', 'acquire', 'lab/a', '--wait', '600'], envOf(bob));
  const [, run] = await printed(/(run_\w+) is waiting, at position 1/);
  t.match((await cliOf(t, alice)('lease', 'queue')).stdout, new RegExp(`1 +0 +${run}.*lab/a`));
  child.kill('SIGINT');
  t.match(await exited, { code: 1, stderr: /Interrupted/ });
  t.match((await cliOf(t, bob)('lease', 'show', run)).stdout, /status +cancelled/);
});
