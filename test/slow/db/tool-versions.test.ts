/** Only one version of PostgreSQL is installed for the tests, so scripts around its programs stand in for a later one. */
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { restoreBackup, writeBackup } from '../../../src/db/backup.ts';
import { newestTools, toolsFor } from '../../../src/db/cluster/binaries.ts';
import { temporaryDirectory } from '../../support/cli.ts';
import { emptyDatabase, migratedDatabase } from '../../support/database.ts';

t.test(
  'later client programs on the PATH are found, dump only a later server, and restore into an earlier one',
  async (t) => {
    const real = newestTools().directory;
    const directory = temporaryDirectory(t);
    for (const [name, script] of Object.entries({
      pg_dump: '[ "$1" = --version ] && echo "pg_dump (PostgreSQL) 99.1"',
      pg_restore: `echo 'SET transaction_timeout = 0;'; exec ${real}/pg_restore "$@"`,
      psql: `exec ${real}/psql "$@"`,
    })) {
      writeFileSync(join(directory, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    }
    const [source, target] = [await migratedDatabase(t), await emptyDatabase(t)];
    const { PATH } = process.env;
    process.env.PATH = directory + delimiter + PATH;
    t.teardown(() => Object.assign(process.env, { PATH }));

    t.has([toolsFor(99), newestTools()], [{ major: 99 }, { major: 99 }]);
    t.throws(() => toolsFor(100), /pg_dump 100 or newer was not found/);
    await source.sql(`insert into leases (key, generation) values ('a', 7)`);
    await restoreBackup(target.url, await writeBackup(source.url, directory));
    t.strictSame(await target.sql('select generation from leases'), [{ generation: '7' }]);
  },
);
