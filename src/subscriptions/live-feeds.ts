/** The feeds that may be served now: one document for a fetch, or all of them for a gateway. */
import { prepared, type Sql } from '../db/sql.ts';
import type { ClientType, SnapshotEntry } from './feed.ts';

/** Its user, if it has one, is not disabled. With joins, the planner could start from `users` and read them all. */
const IS_LIVE = `
  (select disabled from users where id = (select user_id from subscribers where id = f.subscriber_id)) is not true`;
const SNAPSHOT_PAGE_SIZE = 50;

const FIND_DOCUMENT = prepared(
  `select documents ->> $2::text as document from subscriptions f where key_hash = $1 and ${IS_LIVE}`,
);
const READ_PAGE = `
  select id, key_hash as "keyHash", documents from subscriptions f where id > $1 and ${IS_LIVE}
  order by id limit ${SNAPSHOT_PAGE_SIZE}`;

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
