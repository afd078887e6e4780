/** Publishing 5,000 beds, and searching and reserving among them, first with all of them free and then most held. */
import { Beds } from '../src/client/beds.ts';
import { type Bench, check, median, percentile, timeEach } from './harness/bench.ts';
import { startLeasehold } from './harness/servers.ts';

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

export default async function beds(bench: Bench): Promise<void> {
  const [count, rounds] = bench.quick ? [500, 3] : [5000, 20];
  const lab = new Beds((await startLeasehold(bench)).admin);
  const rows: Record<string, string | number>[] = [];
  function note(call: string, held: number, times: number[]): void {
    rows.push({ Call: call, 'Beds held': held, 'Median ms': median(times), 'Slowest ms': percentile(times, 1) });
  }

  const files = ['1.9', '1.10', '1.11'].map((firmware) => inventory(count, firmware));
  const publishing = await timeEach(files.length, async (round) => {
    const answer = await lab.publish(files[round] ?? '');
    check(answer.added.length + answer.changed.length === count, answer.conclusion);
  });
  note('Publish, every bed new or changed', 0, publishing);

  async function measure(held: number): Promise<void> {
    const searches = [
      ['Search, one match', { need: { slot: `${count - 1}` } }, 1],
      ['Search, first 100 of all', {}, 100],
      ['Search, a tenth match, all shown', { need: { board: 'b1' }, limit: 1000 }, count / BOARDS],
    ] as const;
    for (const [call, query, found] of searches) {
      const times = await timeEach(rounds, async () => {
        const answer = await lab.search(query);
        check(answer.beds.length === found, answer.conclusion);
      });
      note(call, held, times);
    }
    for (const [call, need] of [
      ['Acquire and release, a tenth match', { board: 'b1' }],
      ['Acquire and release, all match', { site: 'lab-a' }],
    ] as const) {
      const times = await timeEach(5, async () => lab.release({ predecessor: (await lab.acquire({ need })).run_id }));
      note(call, held, times);
    }
  }
  await measure(0);
  const held = count * 0.8;
  for (let first = 0; first < held; first += 100) {
    await lab.acquire({ beds: Array.from({ length: 100 }, (_, n) => `rack-${first + n}`) });
  }
  await measure(held);
  bench.report(`An inventory of ${count} beds, each with three keys`, rows);
}
