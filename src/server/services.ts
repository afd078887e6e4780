/** Opens a process's services on a database whose history and clock have been checked, and are watched from then on. */
import { settleTls } from '../db/connections/client.ts';
import { ContinuityWatch } from '../recovery/watch.ts';
import { type OpenServices, openServices, type Setup } from '../runtime/services.ts';

export async function openWatchedServices(setup: Omit<Setup, 'continuity'>): Promise<OpenServices> {
  const databaseUrl = await settleTls(setup.databaseUrl);
  const continuity = new ContinuityWatch(databaseUrl, setup.settings, setup.log);
  await continuity.repair();
  const open = await openServices({ ...setup, databaseUrl, continuity });
  const watching = continuity.watch(open.services.db, open.services.stopping);
  return {
    ...open,
    async close() {
      await watching;
      await open.close();
      await continuity.close();
    },
  };
}
