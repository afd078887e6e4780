import t from 'tap';
import { INVENTORY, openBedLab } from '../beds/bed-lab.ts';
import { runCli, startCli } from '../support/cli.ts';
import { accept, startExecutor } from '../support/executor.ts';
import { allGone, BUSY, pidsOf, startRun } from './run-lab.ts';

const ODD =
  '  odd: { labels: { a-b: x, a_b: y }, devices: { pdu.1: { outlets: [3, "$(4)"] } }, addresses: [192.0.2.9] }\n';

t.test('in a lab', async (t) => {
  const { admin, alice, bob, held } = await openBedLab(t, INVENTORY + ODD);

  t.test("a single bed's properties are variables, and an outer run's are gone", async (t) => {
    const script = "env | grep -E '^LEASEHOLD_(BED=|LABEL|DEVICE|ADDRESS)' | LC_ALL=C sort";
    const args = ['run', '--match', 'a-b in (x)', '--', 'sh', '-c', script];
    const { stdout, stderr } = await startCli(t, args, { ...alice.env, LEASEHOLD_DEVICE_DUT_CONSOLE: 'outer' }).exited;
    t.same(stdout.trim().split('\n'), [
      'LEASEHOLD_ADDRESS_0=192.0.2.9',
      'LEASEHOLD_BED=odd',
      'LEASEHOLD_DEVICE_PDU_1_OUTLETS_0=3',
      'LEASEHOLD_DEVICE_PDU_1_OUTLETS_1=$(4)',
    ]);
    t.match(stderr, 'LEASEHOLD_LABEL_A_B is not set');
  });

  t.test('--timeout ends the command, or the wait for its jobs, with 124', async (t) => {
    const executor = await startExecutor(t, admin, { prefix: 'bed/' }, accept);
    const busy = startRun(t, alice, '--bed rack-1 --timeout 1s', BUSY);
    const withJob = startRun(t, alice, '--bed odd --timeout 2s', 'read _');
    const [, run_id] = await withJob.printed(/(run_\w+) holds/);
    await alice.post('/jobs', { executor: executor.name, run_id, keys: ['bed/odd/device/pdu.1'] });
    withJob.child.stdin.end('\n');
    for (const run of [busy, withJob]) t.match(await run.exited, { code: 124, stderr: /--timeout has run out/ });
    await allGone(await pidsOf(busy));
    t.same(await held(), []);
  });

  t.test('bed mine lists what I hold and wait for, and nobody else', async (t) => {
    await bob.bed('acquire', { bed: 'rack-3' });
    const hold = await alice.bed('acquire', { bed: 'rack-1', devices: ['dut'], label: 'bisect' });
    const wait = await alice.bed('acquire', { match: ['board=imx8'], wait_seconds: 600 });
    await alice.acquire('bed/rack-3/device/dut', { wait_seconds: 600 });
    const { stdout } = await runCli(t, ['bed', 'mine'], alice.env);
    t.match(stdout, new RegExp(`^holding +rack-1 .*${hold.run_id}.*bisect$`, 'm'));
    t.match(stdout, new RegExp(`^waiting .* 1 bed with board=imx8 +1 +${wait.run_id}`, 'm'));
    t.match(stdout, /^waiting .* bed\/rack-3\/device\/dut +2 /m);
    t.same(
      (await bob.get('/beds/mine')).runs.map(({ beds }) => beds),
      [['rack-3']],
    );
    t.notMatch(stdout, /^holding +rack-3/m);
  });
});
