/** Publishing beds, and searching and reserving among them: with all of them free, most held, and all held. */
import { Beds, type Labels } from '../src/client/beds.ts';
import { Reservations } from '../src/client/reservations.ts';
import { type Bench, check } from './harness/bench.ts';
import { type Calls, command, type Figures, medians, openConsole } from './harness/calls.ts';
import { startLeasehold } from './harness/servers.ts';
import { reportTenfold } from './harness/sizes.ts';

const BOARDS = 10;

function inventory(count: number, firmware: string): string {
  const beds = Array.from(
    { length: count },
    (_, n) => `  rack-${n}:
    labels: { board: b${n % BOARDS}, slot: ${n}, site: lab-a, fw: ${firmware} }
    devices:
      dut: { model: rpi5, console: "192.0.2.10:${7000 + n}" }
      power: { model: pdu }
    addresses: ["2001:db8::${n}"]
`,
  );
  return `beds:\n${beds.join('')}`;
}

async function measureBeds(bench: Bench, count: number): Promise<Figures> {
  const server = await startLeasehold(bench);
  const lab = new Beds(server.admin);
  const page = await openConsole(server);
  const everyBed = { site: 'lab-a' };

  async function publish(round: number): Promise<void> {
    const answer = await lab.publish(inventory(count, `1.${round}`));
    check(answer.added.length + answer.changed.length === count, answer.conclusion);
  }
  const search = (query: Parameters<Beds['search']>[0], found: number): Calls[string] => [
    15,
    async () => {
      const answer = await lab.search(query);
      check(answer.beds.length === found, answer.conclusion);
    },
  ];
  const cycle = (need: Labels): Calls[string] => [
    15,
    async () => lab.release({ predecessor: (await lab.acquire({ need })).run_id }),
  ];
  const calls = (state: string): Calls => ({
    [`${state}: search, one match`]: search({ need: { slot: `${count - 1}` } }, 1),
    [`${state}: search, first 50 of all`]: search({ limit: 50 }, 50),
    [`${state}: search, a tenth match, all shown`]: search({ need: { board: 'b1' }, limit: 1000 }, count / BOARDS),
    [`${state}: acquire and release, a tenth match`]: cycle({ board: 'b1' }),
    [`${state}: acquire and release, all match`]: cycle(everyBed),
    [`${state}: the console's board`]: page('beds'),
  });
  async function hold(tenths: number): Promise<void> {
    const each = Math.min(100, count / 10);
    for (let held = 0; held < (count * tenths) / 10; held += each) await lab.acquire({ need: everyBed, count: each });
  }

  const free = await medians(bench, { 'Publish, every bed new or changed': [3, publish], ...calls('All free') });
  await hold(8);
  const crowded = await medians(bench, {
    ...calls('80% held'),
    "80% held: a bed's console page": page('bed?name=rack-1'),
    '80% held: `leasehold bed search`': command(server, 'bed search'),
    '80% held: `leasehold run --need K=V -- true`': command(server, 'run --need site=lab-a -- true'),
  });
  await hold(2);
  const reservations = new Reservations(server.admin);
  const full = await medians(bench, {
    'All held: an acquire by labels is refused': [
      5,
      async () => {
        const refusal = await lab.acquire({ need: everyBed }).catch((error) => error);
        check(refusal.body?.reason === 'held', refusal);
      },
    ],
    'Verifying all of the above': [
      1,
      async () => {
        const { mismatches } = await reservations.verify();
        check(mismatches.length === 0, mismatches);
      },
    ],
  });
  return { ...free, ...crowded, ...full };
}

export default function beds(bench: Bench): Promise<void> {
  return reportTenfold(bench, 'Beds of three keys each', [500, 'beds'], (count) => measureBeds(bench, count));
}
