import t from 'tap';
import { withClient } from '../../src/db/connections/client.ts';
import { migrate } from '../../src/db/migrations/migrate.ts';
import { recover } from '../../src/recovery/recover.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { emptyDatabase } from '../support/database.ts';
import { commandSettings } from '../support/recovery.ts';
import { startServer } from '../support/server.ts';
import { facts, readDump } from './fixture.ts';
import { serveDatabase } from './site.ts';

const REPEAT_OID = 'update public.original set table_oid = tableoid';
const RESTORES = {
  'in one transaction': [`${readDump()}; ${REPEAT_OID}`],
  'table by table': [readDump(), REPEAT_OID],
};

for (const [how, scripts] of Object.entries(RESTORES)) {
  t.test(`the release's dump, restored by hand ${how}, opens once recovered, even if its oids repeat`, async (t) => {
    const database = await emptyDatabase(t);
    const settings = commandSettings(t, database);
    for (const script of scripts) await withClient(database.url, (client) => client.query(script));
    await t.rejects(recover(database.url, settings), /run: leasehold migrate --apply --service-stopped/);
    await migrate(database.url, { serviceStopped: true, backup: { directory: temporaryDirectory(t) } });
    await t.rejects(startServer(t, { database }), /Run: leasehold recover/);
    await database.serversGone();
    await recover(database.url, settings);

    const { token, claim } = facts.licences.seats.open;
    const site = await serveDatabase(t, database);
    t.has(await site.as(token).post('/auth/leases/heartbeat', claim), { generation: claim.generation });
  });
}
