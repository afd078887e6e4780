import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newSecret } from '../../basics/secrets.ts';
import { createLog } from '../../runtime/log.ts';
import { serve } from '../../server/serve.ts';
import { readSettings } from '../../settings/settings.ts';
import { stopRequested } from '../signals.ts';
import { Demo } from './demo.ts';
import { seedLab } from './seed-lab.ts';
import { seedLicences } from './seed-licences.ts';
import { showLab } from './show-lab.ts';
import { showLicences } from './show-licences.ts';
import { seedLocks, showLocks } from './show-locks.ts';

async function openConsole(demo: Demo): Promise<void> {
  await demo.createUser('operator', 'admin', ['admin'], { description: 'An admin, who sees everything' });
  await demo.createUser('support', 'support', ['support'], { description: 'Support, who helps customers' });
  await seedLab(demo);
  await seedLicences(demo);
  await seedLocks(demo);
  demo.printHeading(`The console is open at ${demo.url}/console`);
  console.log(`  ${'Name'.padEnd(14)}Password`);
  for (const { name, password, description } of demo.signIns)
    console.log(`  ${name.padEnd(14)}${password}  ${description}`);
  console.log('\nBuilds come and go, and the bed imx8-02 falls silent in five minutes. Press Ctrl-C to end.');
}

/** Reads no setting from the environment, so it can never touch a real database. */
export async function runDemo({ keep = false } = {}): Promise<void> {
  // An interrupted demo still removes its server.
  const interrupted = stopRequested();
  const dataDir = await mkdtemp(join(tmpdir(), 'leasehold-demo-'));
  const adminToken = newSecret('lh');
  try {
    const settings = readSettings({ PORT: '0', LEASEHOLD_DATA_DIR: dataDir, LEASEHOLD_ADMIN_TOKEN: adminToken });
    const server = await serve(settings, createLog().child({}, { level: 'error' }));
    console.log(`A throwaway Leasehold server is running on ${server.url}.`);
    const demo = new Demo(server.url, adminToken);
    const showAll = async (): Promise<void> => {
      await showLicences(demo);
      await showLocks(demo);
      await showLab(demo);
      if (keep) await openConsole(demo).then(() => interrupted);
    };
    await Promise.race([showAll(), interrupted]).finally(() => demo.end().then(server.stop));
  } finally {
    await rm(dataDir, { recursive: true });
  }
  console.log('\nThe server and its data are gone. To keep one, run: leasehold serve');
}
