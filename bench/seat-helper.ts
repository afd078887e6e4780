/** What the seat helper's executable costs a vendor: its size, its start, and each "may I work now". */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { gzipSync } from 'node:zlib';
import { FileStore } from '../src/client/index.ts';
import { type Bench, check, median, percentile, timeEach } from './harness/bench.ts';
import { kilobytes } from './harness/processes.ts';
import { seat, seedSeats } from './harness/seats.ts';
import { scratchDirectory, startLeasehold } from './harness/servers.ts';

interface Helper {
  readonly pid: number;
  ask(request: object): Promise<{ state?: string; work_ms?: number }>;
  quit(): Promise<unknown>;
}

function startHelper(executable: string, flags: string[]): Helper {
  const child = spawn(executable, ['seat', ...flags], { env: {}, stdio: ['pipe', 'pipe', 'inherit'] });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    pid: Number(child.pid),
    async ask(request) {
      child.stdin.write(`${JSON.stringify(request)}\n`);
      return JSON.parse((await answers.next()).value);
    },
    quit() {
      child.stdin.end('{"do": "stopped"}\n');
      return once(child, 'exit');
    },
  };
}

export default async function seatHelper(bench: Bench): Promise<void> {
  const directory = scratchDirectory(bench);
  execFileSync('npm', ['run', 'build:executable', directory], { stdio: 'pipe' });
  const executable = join(directory, 'leasehold-client');
  const server = await startLeasehold(bench);
  const { application_id } = await seedSeats(bench, server, { held: 0, free: 1 });
  const { client_id } = await server.admin.call('GET /admin/applications/:id', { params: { id: application_id } });
  await new FileStore(directory).writeTokens({ access_token: seat(0).token });
  const flags = ['--url', server.url, '--client-id', client_id, '--store', directory];

  const [toAnswer, toPermit, roundTrips, megabytes]: [number[], number[], number[], number[]] = [[], [], [], []];
  for (let round = 0; round < (bench.quick ? 1 : 10); round++) {
    const start = performance.now();
    const helper = startHelper(executable, flags);
    await helper.ask({ do: 'status' });
    toAnswer.push(performance.now() - start);
    let answer = await helper.ask({ do: 'hold' });
    for (; !answer.work_ms; answer = await helper.ask({ do: 'may_work' })) {
      check(answer.state === 'connecting' || answer.state === 'held', answer);
    }
    toPermit.push(performance.now() - start);
    megabytes.push(kilobytes(helper.pid, 'VmRSS') / 1024);
    const mayWork = async (): Promise<void> => check((await helper.ask({ do: 'may_work' })).work_ms, 'No permit');
    roundTrips.push(...(await timeEach(2000, mayWork)));
    await helper.quit();
  }

  const bytes = readFileSync(executable);
  const figures = {
    'The executable, MB': bytes.length / 1e6,
    'The same with gzip, MB': gzipSync(bytes).length / 1e6,
    'Memory while it holds a seat, MB': median(megabytes),
    'From its start to the first answer, ms': median(toAnswer),
    'From its start to the first permit, ms': median(toPermit),
    '`may_work` and its answer, p50, ms': median(roundTrips),
    '`may_work` and its answer, p99, ms': percentile(roundTrips, 0.99),
  };
  bench.report(Object.entries(figures).map(([name, figure]) => ({ 'The seat helper': name, Figure: figure })));
}
