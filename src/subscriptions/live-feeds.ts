/** The feeds that may be served now: one document for a fetch, or all of them for a gateway. */
import { prepared, type Sql } from '../db/sql.ts';
import type { ClientType, SnapshotEntry } from './feed.ts';
import { WITH_SUBSCRIBERS } from './subscriptions.ts';

const LIVE = `${WITH_SUBSCRIBERS} where u.disabled is not true`;
const SNAPSHOT_PAGE_SIZE = 50;

const FIND_DOCUMENT = prepared(`select f.documents ->> $2::text as document from ${LIVE} and f.key_hash = $1`);
const READ_PAGE = prepared(`
  select f.id, f.key_hash as "keyHash", f.documents from ${LIVE} and f.id > $1 order by f.id limit ${SNAPSHOT_PAGE_SIZE}`);

export async function findDocument(sql: Sql, keyHash: string, client: ClientType): Promise<string | undefined> {
  const [found] = await sql.query<{ document: string | null }>(FIND_DOCUMENT, [keyHash, client]);
  return found?.document ?? undefined;
}

/**
 * The snapshot's JSON, a page at a time, so that neither memory nor a connection is held for a slow reader. Pages
 * follow the subscription's id, which a reset leaves alone, so none is missed or given twice.
 */
export async function* writeSnapshot(sql: Sql): AsyncGenerator<string> {
  const pageAfter = (id: string) => sql.query<SnapshotEntry & { id: string }>(READ_PAGE, [id]);
  let page = await pageAfter('');
  yield '{"subscriptions":[';
  for (let separator = ''; page.length > 0; separator = ',') {
    yield separator + page.map(({ keyHash, documents }) => JSON.stringify({ keyHash, documents })).join();
    page = await pageAfter(page.at(-1)?.id ?? '');
  }
  yield ']}';
}
