import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newSecret } from '../../basics/secrets.ts';
import { createLog } from '../../runtime/log.ts';
import { serve } from '../../server/serve.ts';
import { readSettings } from '../../settings/settings.ts';
import { stopRequested } from '../signals.ts';
import { tellLabStory } from './lab-story.ts';
import { tellLicenceStory } from './licence-story.ts';
import { seedLab } from './seed-lab.ts';
import { seedLicences } from './seed-licences.ts';
import { Stage } from './stage.ts';

async function openConsole(stage: Stage): Promise<void> {
  await stage.cast('support', 'admin', ['admin'], { part: 'An admin, who sees everything' });
  await seedLab(stage);
  await seedLicences(stage);
  stage.chapter(`The console is open at ${stage.url}/console`);
  console.log(`  ${'Name'.padEnd(14)}Password`);
  for (const { name, password, part } of stage.signIns) console.log(`  ${name.padEnd(14)}${password}  ${part}`);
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
    const stage = new Stage(server.url, adminToken);
    const perform = async (): Promise<void> => {
      await tellLicenceStory(stage);
      await tellLabStory(stage);
      if (keep) await openConsole(stage).then(() => interrupted);
    };
    await Promise.race([perform(), interrupted]).finally(() => stage.end().then(server.stop));
  } finally {
    await rm(dataDir, { recursive: true });
  }
  console.log('\nThe server and its data are gone. To keep one, run: leasehold serve');
}
