/** The cluster that tests share. Its statistics and locks show other tests' connections too, so filter them by database. */
import { startScratchCluster } from '../../src/db/cluster/cluster.ts';
import { withClient } from '../../src/db/connections/client.ts';
import { migrate } from '../../src/db/migrations/migrate.ts';
import { loadKeys } from '../../src/identity/oauth/keys.ts';

export const MIGRATED_TEMPLATE = 'migrated';

const SETTINGS = {
  // Nothing here outlives the run, and copying a template is quickest when it is neither logged nor synced.
  fsync: 'off',
  full_page_writes: 'off',
  wal_level: 'minimal',
  max_wal_senders: 0,
  // Dropping a database looks at every buffer.
  shared_buffers: '128MB',
  max_connections: 500,
  // An analysis would replace the query plans that some tests examine.
  autovacuum: 'off',
};

export const databaseUrl = (clusterUrl, name) => clusterUrl.replace(/\w+$/, name);

async function fillTemplate(url) {
  await migrate(url, { serviceStopped: false, backup: { directory: '' } });
  // Making an RSA key takes longer than most tests do.
  await withClient(url, (client) =>
    loadKeys({ query: async (text, values) => (await client.query(text, values)).rows }),
  );
}

export async function startTestCluster(settings = {}) {
  const cluster = await startScratchCluster({ ...SETTINGS, ...settings });
  try {
    await withClient(cluster.url, (client) => client.query(`create database ${MIGRATED_TEMPLATE}`));
    await fillTemplate(databaseUrl(cluster.url, MIGRATED_TEMPLATE));
    let stopped;
    return { url: cluster.url, stop: () => (stopped ??= cluster.stop()) };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}
