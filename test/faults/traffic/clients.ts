/** The real clients, each in a process of its own, whose output is records for the history. */
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CLI } from '../../support/cli.ts';

const NOT_ACQUIRED = 75;
const LEASE_LOST = 76;
const script = (name) => [process.execPath, fileURLToPath(new URL(name, import.meta.url))];

/** A process that is killed may leave half a line. */
const recordLines = (history) => (line) => line.endsWith('}') && history.add(JSON.parse(line));

export function licensedPrograms({ program, url }, history, { clientId, token, lockToken, seats }, proofKeys) {
  return [1, 2, 3].map((n) => {
    const setting = JSON.stringify({
      url,
      clientId,
      token,
      lockToken,
      seats,
      proofKeys,
      device: `the-device-of-program-${n}`,
    });
    const command = [...script('licensed-program.mjs'), setting];
    return program(`program-${n}`, command, { ready: /^ready$/, onLine: recordLines(history) });
  });
}

/** Two loops of `leasehold run` that queue for one key. */
export function labRuns({ program, url, directory }, { history, stopping }, { token }) {
  let rig = Date.now();
  const env = {
    HOME: directory,
    LEASEHOLD_DATA_DIR: join(directory, 'cli'),
    LEASEHOLD_URL: url,
    LEASEHOLD_TOKEN: token,
  };
  const command = () => {
    const key = `lab/rigs/${rig}`;
    return [process.execPath, CLI, 'run', '--key', key, '--wait-for', '5s', '--', ...script('lab-command.mjs'), key];
  };
  const runs = [1, 2].map((n) => program(`run-${n}`, command, { env, onLine: recordLines(history) }));

  async function loop(run) {
    while (!stopping.aborted) {
      const code = await run.launch();
      // The key of a killed run stays held, and so for a while does that of a run whose worker was killed.
      if (code !== 0) rig++;
      const wasForgotten = code === LEASE_LOST && history.kinds.has('loss');
      if (![0, NOT_ACQUIRED, 'SIGKILL'].includes(code) && !wasForgotten)
        history.trouble(`${run.name} exited with ${code}`);
    }
  }
  return { runs, ended: Promise.all(runs.map(loop)) };
}
