/**
 * Finds the newest entries about a key or under a prefix.
 *
 * No one index gives that order for a prefix. A busy prefix is found among the latest entries. For a quiet one the
 * newest entries of each of its subjects are merged or, if it has too many subjects, all of its entries are sorted.
 */
import { queryColumn, type Sql } from '../../db/sql.ts';
import { under } from '../keys/names.ts';

/** How many of the latest entries are read for each one that is wanted, before the prefix is taken to be quiet. */
const READ_FOR_EACH_WANTED = 20;
const MOST_SUBJECTS_MERGED = 256;
const END_OF_LOG = `${Number.MAX_SAFE_INTEGER}`;

/** A condition on `action_log` that, ordered by subject and id, can use only the index of those. */
export const isAbout = (subject: string): string => `subject = any(array[${subject}])`;

// In each statement that finds entries, $1 is the id that they come before and $2 is how many are wanted.
const amongTheLatest = (conditionAndOrder: string): string => `
  select id from (
    select id, subject from action_log where id < $1::bigint ${conditionAndOrder}
    limit $2::integer * ${READ_FOR_EACH_WANTED}) latest
  where subject >= $3 and subject < $4 order by id desc limit $2`;
const FIRST_SEGMENT = "split_part(subject, '/', 1)";
const LATEST_OF_ALL = amongTheLatest('order by id desc');
const LATEST_OF_SEGMENT = amongTheLatest(
  `and ${FIRST_SEGMENT} = any(array[$5]) order by ${FIRST_SEGMENT} desc, id desc`,
);

/** The distinct subjects in a range, found by skipping from each to the next in the index. */
const SUBJECTS = `
  with recursive found (subject) as (
    (select subject from action_log where subject >= $1 order by subject limit 1)
    union all
    select (select subject from action_log where subject > found.subject order by subject limit 1)
    from found where subject < $2)
  select subject from found where subject < $2 limit ${MOST_SUBJECTS_MERGED + 1}`;

const MERGED = `
  select id from unnest($3::id[]) name, lateral (
    select id from action_log where ${isAbout('name')} and id < $1::bigint order by subject desc, id desc limit $2) newest
  order by id desc limit $2`;

const SORTED = `
  select id from (select id from action_log where subject >= $3 and subject < $4 order by subject, id offset 0) entries
  where id < $1::bigint order by id desc limit $2`;

/** The first few hundred keys and prefixes under this one that the log has entries about. */
export function readSubjects(sql: Sql, prefix: string): Promise<string[]> {
  const { from, to } = under(prefix);
  return queryColumn(sql, SUBJECTS, [from, to]);
}

/** The ids of up to `count` entries before the entry `before`, the newest first. */
export async function findEntries(
  sql: Sql,
  { prefix = '', key }: { prefix?: string; key?: string },
  count: number,
  before: string = END_OF_LOG,
): Promise<number[]> {
  const find = (statement: string, ...where: unknown[]): Promise<number[]> =>
    queryColumn(sql, statement, [before, count, ...where]);
  if (key !== undefined) return key.startsWith(prefix) ? find(MERGED, [key]) : [];

  const { from, to } = under(prefix);
  const [segment, ...rest] = prefix.split('/');
  const latest = await (rest.length > 0 ? find(LATEST_OF_SEGMENT, from, to, segment) : find(LATEST_OF_ALL, from, to));
  const everyEntryMatches = prefix === '' || prefix === `${segment}/`;
  if (latest.length === count || everyEntryMatches) return latest;
  const subjects = await readSubjects(sql, prefix);
  return subjects.length > MOST_SUBJECTS_MERGED ? find(SORTED, from, to) : find(MERGED, subjects);
}
