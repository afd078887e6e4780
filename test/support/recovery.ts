import { WRITTEN_NOW } from '../../src/recovery/history.ts';
import { recover } from '../../src/recovery/recover.ts';
import { readSettings } from '../../src/settings/settings.ts';
import { temporaryDirectory } from './cli.ts';
import { startServer } from './server.ts';

/** What `leasehold recover` has on a machine that never served. */
export const commandSettings = (t, { url }) =>
  readSettings({ DATABASE_URL: url, LEASEHOLD_DATA_DIR: temporaryDirectory(t) });

/** Stops a server, recovers its database by command and starts another. */
export async function recovered(t, server) {
  const { database } = server;
  await server.stop();
  await database.serversGone();
  const { held_until } = await recover(database.url, commandSettings(t, database));
  return { ...(await startServer(t, { database })), held_until };
}

/** For a test that cannot move the clock. */
export const endHold = ({ sql }) => sql(`update continuity set held_until = leasehold_now(), ${WRITTEN_NOW}`);
