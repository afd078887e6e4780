/** A lab in the middle of its day, with a bed in every state. */
import type { Api } from '../../client/api.ts';
import { type BedRequest, type BedRun, Beds } from '../../client/beds.ts';
import { Jobs } from '../../client/jobs.ts';
import type { Demo } from './demo.ts';
import { declareExecutor, type Reply } from './executor.ts';

const BOARDS = { rpi5: 4, imx8: 3, stm32: 3, jetson: 2 };
const DAY_SECONDS = 86_400;

const REPLIES: Readonly<Record<string, Reply>> = {
  smoke: [200, { status: 'succeeded', result: { passed: 48, failed: 0 } }],
  suspend: [200, { status: 'failed', result: { passed: 11, failed: 1, first_failure: 'resume from RAM' } }],
  soak: [202],
  bootloader: [500],
};

function inventory(): string {
  const boards = Object.entries(BOARDS).flatMap(([board, count]) =>
    Array.from({ length: count }, (_, index) => ({ board, number: index + 1 })),
  );
  const beds = boards.map(({ board, number }, index) => [
    `${board}-0${number}`,
    {
      labels: { board, site: number > 2 ? 'annex' : 'main' },
      devices: { dut: { model: board, console: `192.0.2.10:${7001 + index}` }, power: { outlet: `${index + 1}` } },
    },
  ]);
  return JSON.stringify({ beds: Object.fromEntries(beds) }, null, 2);
}

function submit(api: Api, { run_id, beds }: BedRun, suite: string): Promise<{ job_id: string }> {
  const keys = beds.map(({ name }) => `bed/${name}/device/dut`);
  return new Jobs(api).submit({ executor: 'test-runner', run_id, keys, payload: suite });
}

async function test(api: Api, run: BedRun, suite: string): Promise<void> {
  await new Jobs(api).wait((await submit(api, run, suite)).job_id);
}

/** Takes a bed or a place in the queue, and keeps it as a live run does. */
async function hold(demo: Demo, api: Api, request: BedRequest): Promise<BedRun> {
  const run = await api.call('POST /beds/acquire', { body: request });
  demo.repeat(10, async () => {
    const params = { id: run.run_id };
    if (run.status === 'waiting') await api.call('POST /runs/:id/wait', { params, body: { timeout_seconds: 0 } });
    await api.call('POST /runs/:id/check-in', { params });
  });
  return run;
}

/** One build after another, so that the board moves and the charts fill. */
function keepBuilding(demo: Demo, api: Api, bed: string, title: string, holdSeconds: number): void {
  const beds = new Beds(api);
  let build = 1040;
  demo.repeat(holdSeconds, async () => {
    const request: BedRequest = { bed, label: `${title} #${++build}`, wait_seconds: DAY_SECONDS };
    const run = await beds.acquire(request, { signal: demo.ended });
    try {
      await submit(api, run, build % 4 === 0 ? 'suspend' : 'smoke');
      await demo.pause(holdSeconds);
    } finally {
      if (!demo.ended.aborted) await beds.release({ predecessor: run.run_id });
    }
  });
}

async function leaveDraining(demo: Demo, api: Api, bed: string): Promise<void> {
  const run = await new Beds(api).acquire({ bed, label: 'Bootloader update' });
  const { job_id } = await submit(api, run, 'bootloader');
  while ((await new Jobs(api).get(job_id)).attempts === 0) await demo.pause(0.1);
  await new Beds(api).release({ predecessor: run.run_id });
}

export async function seedLab(demo: Demo): Promise<void> {
  await new Beds(demo.admin).publish(inventory());
  await declareExecutor(demo, 'test-runner', ({ payload }) => REPLIES[String(payload)] ?? [400]);
  const member = (name: string, description?: string): Promise<Api> =>
    demo.createUser(name, 'member', ['reservations'], { description });
  const owner = await member('lab-owner', 'Owns most of the beds');
  const developer = await member('firmware-dev', 'Uses the lab, and owns no bed');
  const [kernel, smoke, soak] = await Promise.all([member('kernel-ci'), member('smoke-ci'), member('soak-ci')]);

  const owned = new Beds(owner);
  for (const bed of ['rpi5-01', 'rpi5-02', 'rpi5-03', 'imx8-01', 'imx8-02', 'stm32-01', 'stm32-02', 'jetson-01']) {
    await owned.register(bed);
  }
  await owned.maintenance({ bed: 'stm32-02', reason: 'Replacing the debug probe' });

  const hung = await new Beds(smoke).acquire({ bed: 'rpi5-02', label: 'Smoke test #1038' });
  await owned.forceRelease({ bed: 'rpi5-02', reason: 'The build was cancelled', expected_run: hung.run_id });
  const debugging = await hold(demo, developer, { bed: 'rpi5-02', label: 'Debugging suspend' });
  await Promise.all([
    test(developer, debugging, 'smoke'),
    test(developer, debugging, 'suspend'),
    leaveDraining(demo, developer, 'stm32-01'),
  ]);

  await submit(soak, await hold(demo, soak, { bed: 'jetson-01', label: '72-hour thermal soak' }), 'soak');
  await hold(demo, owner, { bed: 'jetson-02', devices: ['power'], label: 'Measuring idle power' });
  await hold(demo, kernel, { need: { board: 'jetson' }, label: 'GPU driver bisect', wait_seconds: DAY_SECONDS });
  await hold(demo, developer, { bed: 'jetson-01', label: 'Camera bring-up', wait_seconds: DAY_SECONDS });
  // It never checks in, so the board calls it silent after five minutes.
  await new Beds(kernel).acquire({ bed: 'imx8-02', label: 'Kernel nightly #977', checks_in: true });

  keepBuilding(demo, kernel, 'rpi5-01', 'Kernel build', 35);
  keepBuilding(demo, smoke, 'rpi5-01', 'Smoke test', 20);
  keepBuilding(demo, smoke, 'imx8-01', 'Smoke test', 45);
}
