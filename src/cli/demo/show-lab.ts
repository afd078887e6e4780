import type { Api } from '../../client/api.ts';
import { type BedRun, Beds } from '../../client/beds.ts';
import { Jobs } from '../../client/jobs.ts';
import { Reservations, type Run } from '../../client/reservations.ts';
import type { BodyOf } from '../../client/routes.ts';
import type { Demo } from './demo.ts';
import { declareExecutor } from './executor.ts';

const INVENTORY = `beds:
  rack-1:
    labels: { board: rpi5 }
    devices:
      dut: { console: "192.0.2.10:7001" }
`;
const DUT = 'bed/rack-1/device/dut';

const firstLine = ({ conclusion }: BedRun): string => conclusion.split('\n')[0] ?? '';

export async function showLab(demo: Demo): Promise<void> {
  demo.printHeading('A test bed that people and CI share');
  await declareExecutor(demo, 'flasher', ({ fences }) => [200, { status: 'succeeded', result: fences[0]?.token }]);
  const published = await new Beds(demo.admin).publish(INVENTORY);
  demo.printStep('The admin publishes the inventory.', published.conclusion);

  const member = async (name: string): Promise<{ api: Api; beds: Beds; jobs: Jobs }> => {
    const api = await demo.createUser(name, 'member', ['reservations']);
    return { api, beds: new Beds(api), jobs: new Jobs(api) };
  };
  const [owner, nightly, release] = await Promise.all([member('owner'), member('nightly-ci'), member('release-ci')]);
  demo.printStep('Its owner registers the bed.', firstLine(await owner.beds.register('rack-1')));

  const first = await nightly.beds.acquire({ need: { board: 'rpi5' } });
  demo.printStep('The nightly build asks for any rpi5.', firstLine(first));
  const flash = async ({ jobs }: { jobs: Jobs }, { run_id }: Run): Promise<string> => {
    const { status, result } = await jobs.run({ executor: 'flasher', run_id, keys: [DUT], payload: {} });
    return `the job ${status}; the executor saw fencing token ${result}`;
  };
  demo.printStep('It flashes the board.', await flash(nightly, first));

  const queued = await release.api.call('POST /beds/acquire', {
    body: { need: { board: 'rpi5' }, wait_seconds: 60 },
  });
  demo.printStep('The release build needs one too.', `${queued.status}, at position ${queued.position}`);
  demo.printStep('It looks at the bed, and sees no name.', firstLine(await release.beds.facts('rack-1')));
  demo.printStep('The owner looks.', firstLine(await owner.beds.facts('rack-1')));

  const takeBack: BodyOf<'POST /beds/force_release'> = {
    bed: 'rack-1',
    reason: 'The nightly build has hung',
    expected_run: first.run_id,
  };
  const refused = await demo.expectRefusal(release.beds.forceRelease(takeBack));
  demo.printStep('The release build tries to take the bed.', `${refused.body.reason}`);
  demo.printStep('The owner takes it back.', firstLine(await owner.beds.forceRelease(takeBack)));
  const second = await new Reservations(release.api).waitFor(queued);
  demo.printStep('The release build is next in line, and flashes the board.', await flash(release, second));
  const fenced = await demo.expectRefusal(flash(nightly, first));
  demo.printStep('The nightly build wakes up and sends another job.', `${fenced.code}; it never reaches the board`);
  demo.printStep('The release build is done.', firstLine(await release.beds.release({ predecessor: second.run_id })));
}
