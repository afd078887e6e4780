import t from 'tap';
import { openBedLab } from '../../beds/bed-lab.ts';
import { startRun } from '../../cli/run-lab.ts';
import { CLI } from '../../support/cli.ts';

const LEASEHOLD = `'${process.execPath}' '${CLI}'`;

t.test('inside a run', async (t) => {
  const { alice, bob, held, waiters } = await openBedLab(t);

  t.test("another uses its parent's bed, and releases only what it took", async (t) => {
    const inner = `${LEASEHOLD} run --bed rack-1 --device dut --bed rack-2 --wait -- sh -c 'echo $LEASEHOLD_BEDS'`;
    const run = startRun(t, alice, '--bed rack-1 --device dut', `${inner}; echo "inner $?"; cat`);
    await run.printed(/rack-1.*rack-2.*\ninner 0/);
    t.same(await held(), ['bed/rack-1/device/dut']);
    run.child.stdin.end();
    t.match(await run.exited, { code: 0 });
    t.same(await held(), []);
  });

  t.test('a wait that could deadlock is refused, and two runs side by side never share a bed', async (t) => {
    await bob.bed('acquire', { bed: 'rack-3' });
    const script = `
      ${LEASEHOLD} run --bed rack-3 --wait -- echo ran; echo "nested $?"
      LEASEHOLD_TOKEN=${bob.token} ${LEASEHOLD} run --bed rack-1 --wait -- echo ran; echo "other user $?"
      ${LEASEHOLD} bed acquire rack-1 --wait; echo "by hand $?"
      outer=$LEASEHOLD_RUN_ID ${LEASEHOLD} run --bed rack-2 -- \\
        sh -c "LEASEHOLD_RUN_ID=\\$outer ${LEASEHOLD} run --bed rack-2 -- echo ran"; echo "beside $?"`;
    const { stdout, stderr } = await startRun(t, alice, '--bed rack-1', script).exited;
    t.equal(stdout, 'nested 75\nother user 75\nby hand 1\nbeside 75\n');
    t.match(stderr, /would_deadlock.*would_deadlock.*would_deadlock.*runs beside this one/s);
    t.same([await held(), await waiters()], [['bed/rack-3/device/dut'], []]);
  });
});
