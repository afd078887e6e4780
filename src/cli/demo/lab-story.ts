import type { Api } from '../../client/api.ts';
import { type BedRun, Beds } from '../../client/beds.ts';
import { Jobs } from '../../client/jobs.ts';
import { Reservations } from '../../client/reservations.ts';
import { declareExecutor } from './executor.ts';
import type { Stage } from './stage.ts';

const INVENTORY = `beds:
  rack-1:
    labels: { board: rpi5 }
    devices:
      dut: { console: "192.0.2.10:7001" }
`;
const DUT = 'bed/rack-1/device/dut';

const firstLine = ({ conclusion }: BedRun): string => conclusion.split('\n')[0] ?? '';

export async function tellLabStory(stage: Stage): Promise<void> {
  stage.chapter('A test bed that people and CI share');
  await declareExecutor(stage, 'flasher', ({ fences }) => [200, { status: 'succeeded', result: fences[0]?.token }]);
  const published = await new Beds(stage.admin).publish(INVENTORY);
  stage.tell('The admin publishes the inventory.', published.conclusion);

  const join = async (name: string): Promise<{ api: Api; beds: Beds; jobs: Jobs }> => {
    const api = await stage.cast(name, 'member', ['reservations']);
    return { api, beds: new Beds(api), jobs: new Jobs(api) };
  };
  const [owner, nightly, release] = await Promise.all([join('owner'), join('nightly-ci'), join('release-ci')]);
  stage.tell('Its owner registers the bed.', firstLine(await owner.beds.register('rack-1')));

  const first = await nightly.beds.acquire({ need: { board: 'rpi5' } });
  stage.tell('The nightly build asks for any rpi5.', firstLine(first));
  const flash = async ({ jobs }: { jobs: Jobs }, { run_id }: BedRun): Promise<string> => {
    const { status, result } = await jobs.run({ executor: 'flasher', run_id, keys: [DUT], payload: {} });
    return `the job ${status}; the executor saw fencing token ${result}`;
  };
  stage.tell('It flashes the board.', await flash(nightly, first));

  const queued = await release.api.call<BedRun>('POST', '/beds/acquire', {
    body: { need: { board: 'rpi5' }, wait_seconds: 60 },
  });
  stage.tell('The release build needs one too.', `${queued.status}, at position ${queued.position}`);
  stage.tell('It looks at the bed, and sees no name.', firstLine(await release.beds.facts('rack-1')));
  stage.tell('The owner looks.', firstLine(await owner.beds.facts('rack-1')));

  const eviction = { bed: 'rack-1', reason: 'The nightly build has hung', expected_run: first.run_id };
  const refused = await stage.refusal(release.beds.forceRelease(eviction));
  stage.tell('The release build tries to take the bed.', `${refused.body.reason}`);
  stage.tell('The owner takes it back.', firstLine(await owner.beds.forceRelease(eviction)));
  const second = await new Reservations(release.api).waitFor(queued);
  stage.tell('The release build is next in line, and flashes the board.', await flash(release, second));
  const fenced = await stage.refusal(flash(nightly, first));
  stage.tell('The nightly build wakes up and sends another job.', `${fenced.code}; it never reaches the board`);
  stage.tell('The release build is done.', firstLine(await release.beds.release({ predecessor: second.run_id })));
}
