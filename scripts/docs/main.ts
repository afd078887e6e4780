/** Rewrites the generated parts of docs/, from a real server and its database on a scratch cluster. */
import { readFileSync, writeFileSync } from 'node:fs';
import { pino } from 'pino';
import { startScratchCluster } from '../../src/db/cluster/cluster.ts';
import { migrate } from '../../src/db/migrations/migrate.ts';
import { serve } from '../../src/server/serve.ts';
import { readSettings } from '../../src/settings/settings.ts';
import { stalePages } from './pages.ts';
import { dumpSchema, SCHEMA_FILE } from './schema.ts';

const cluster = await startScratchCluster();
try {
  await migrate(cluster.url, { serviceStopped: false, backup: { directory: '' } });
  const server = await serve(readSettings({ PORT: '0', DATABASE_URL: cluster.url }), pino({ level: 'error' }));
  await server.stop();
  for (const [path, text] of [...stalePages(server.app), [SCHEMA_FILE, dumpSchema(cluster.url)] as const]) {
    if (readFileSync(path, 'utf8') === text) continue;
    writeFileSync(path, text);
    console.log(`Rewrote ${path}`);
  }
} finally {
  await cluster.stop();
}
