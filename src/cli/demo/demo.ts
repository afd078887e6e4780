import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createLog } from '../../log.ts';
import { newSecret } from '../../secrets.ts';
import { serve } from '../../serve.ts';
import { readSettings } from '../../settings.ts';
import { stopRequested } from '../signals.ts';
import { tellLabStory } from './lab-story.ts';
import { tellLicenceStory } from './licence-story.ts';
import { Stage } from './stage.ts';

/** Reads no setting from the environment, so it can never touch a real database. */
export async function runDemo(): Promise<void> {
  // An interrupted demo still removes its server.
  const interrupted = stopRequested();
  const dataDir = await mkdtemp(join(tmpdir(), 'leasehold-demo-'));
  const adminToken = newSecret('lh');
  try {
    const settings = readSettings({ PORT: '0', LEASEHOLD_DATA_DIR: dataDir, LEASEHOLD_ADMIN_TOKEN: adminToken });
    const server = await serve(settings, createLog().child({}, { level: 'error' }));
    console.log(`A throwaway Leasehold server is running on ${server.url}.`);
    const stage = new Stage(server.url, adminToken);
    await Promise.race([tellLicenceStory(stage).then(() => tellLabStory(stage)), interrupted]).finally(server.stop);
  } finally {
    await rm(dataDir, { recursive: true });
  }
  console.log('\nThe server and its data are gone. To keep one, run: leasehold serve');
}
