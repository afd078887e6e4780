/** Publishing beds, and searching and reserving among them: with four in five held, and with all held. */
import { Beds, type Labels } from '../src/client/beds.ts';
import { Reservations } from '../src/client/reservations.ts';
import { type Bench, check } from './harness/bench.ts';
import { type Figures, medians, openConsole, type Timed } from './harness/calls.ts';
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
  const search = (query: Parameters<Beds['search']>[0], found: number): Timed => [
    15,
    async () => {
      const answer = await lab.search(query);
      check(answer.beds.length === found, answer.conclusion);
    },
  ];
  const cycle = (need: Labels): Timed => [
    15,
    async () => lab.release({ predecessor: (await lab.acquire({ need })).run_id }),
  ];
  async function hold(tenths: number): Promise<void> {
    const each = Math.min(100, count / 10);
    for (let held = 0; held < (count * tenths) / 10; held += each) await lab.acquire({ need: everyBed, count: each });
  }

  const free = await medians(bench, { 'Publishing every bed': [3, publish] });
  await hold(8);
  const crowded = await medians(bench, {
    'A search that shows up to a tenth of the beds': {
      slowestOf: [
        search({ need: { slot: `${count - 1}` } }, 1),
        search({ limit: 50 }, 50),
        search({ need: { board: 'b1' }, limit: 1000 }, count / BOARDS),
      ],
    },
    'Acquire by labels and release': { slowestOf: [cycle({ board: 'b1' }), cycle(everyBed)] },
    "The console's board": page('beds'),
  });
  await hold(2);
  const full = await medians(bench, {
    'A refusal by labels, with every bed held': [
      5,
      async () => {
        const refusal = await lab.acquire({ need: everyBed }).catch((error) => error);
        check(refusal.body?.reason === 'held', refusal);
      },
    ],
  });
  const { mismatches } = await new Reservations(server.admin).verify();
  check(mismatches.length === 0, mismatches);
  return { ...free, ...crowded, ...full };
}

export default function beds(bench: Bench): Promise<void> {
  return reportTenfold(bench, [500, 'beds'], (count) => measureBeds(bench, count));
}
