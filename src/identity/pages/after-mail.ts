/**
 * Where a browser was going when it asked for a mail. That path may hold a secret, and is a stranger's text, so it stays
 * with the browser and out of the mail.
 */
import type { Sql } from '../../db/sql.ts';
import { FormStore } from '../../http/pages/form-store.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { returnPath } from './visitor.ts';

/** As long as an application waits for its sign-in. */
const KEPT_SECONDS = 3600;

const nameOf = (visit: Visit): string => `after mail ${visit.cookie('form')}`;

export async function keepReturnPath(sql: Sql, visit: Visit): Promise<void> {
  if (visit.query('return_to')) await new FormStore(sql).put(nameOf(visit), returnPath(visit), KEPT_SECONDS);
}

export async function takeReturnPath(sql: Sql, visit: Visit): Promise<string | undefined> {
  const store = new FormStore(sql);
  const path = await store.get(nameOf(visit));
  if (path) await store.delete(nameOf(visit));
  return path;
}
