/** What release 0.1.0 stored, which `npm run release-fixture` made. Nothing else knows how it is loaded. */
import { cpSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { withClient } from '../../src/db/connections/client.ts';
import { temporaryDirectory } from '../support/cli.ts';

const pathOf = (name) => fileURLToPath(new URL(`0.1.0/${name}`, import.meta.url));
const unzip = (name) => gunzipSync(readFileSync(pathOf(name))).toString();

/** What the release's users were left holding: tokens, ids, secrets and answers. */
export const facts = JSON.parse(unzip('facts.json.gz'));

export const BACKUP = pathOf('backup.dump');

/** A copy of `data`, `gateway` or `client`. */
export function copyOfDirectory(t, name) {
  const directory = temporaryDirectory(t);
  cpSync(pathOf(name), directory, { recursive: true });
  return directory;
}

/** What `pg_dump` wrote of the release's database, as SQL. */
export const readDump = () => unzip('database.sql.gz');

/**
 * Makes an empty database into the one that the release left. It counts as the original and not as a restored copy, and
 * its clock stands at the moment when the release was stopped, so nothing in it has expired.
 */
export function loadDatabase(url) {
  return withClient(url, async (client) => {
    await client.query(readDump());
    await client.query(`
      update public.original set table_oid = tableoid;
      alter table public.recoveries disable trigger user;
      update public.recoveries set floor = floor;
      alter table public.recoveries enable trigger user;
      create or replace function public.leasehold_now() returns timestamptz language sql volatile
        as $$ select timestamptz '${facts.stoppedAt}' $$`);
  });
}
