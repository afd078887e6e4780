/**
 * Compares a page of keys and prefixes with their replay, while the service runs.
 *
 * One statement reads their live state and how far the log of each then went. Entries never change, so they can be
 * read afterwards, a chunk at a time, with no transaction and no lock.
 */
import type { Sql } from '../../db/sql.ts';
import { isSeatSql } from '../../leases/kinds.ts';
import { apply, follows, type LogEntry, raised, type State, UNTOUCHED } from './replay.ts';
import { isAbout } from './search.ts';

const SUBJECTS_IN_PAGE = 1000;
/** A page ends early, with the subject whose entries bring it to this many. */
const ENTRIES_IN_PAGE = 10_000;
const ENTRIES_IN_CHUNK = 5000;

export interface Mismatch {
  readonly subject: string;
  readonly problem: string;
}

interface Live extends State {
  readonly subject: string;
  readonly lastEntry: number | null;
  readonly listed: boolean;
  /** The token to which the latest recovery raised every key. */
  readonly floor: number;
}

const READ_LIVE = `
  with entries as (select subject from action_log where subject > $1 order by 1 limit ${ENTRIES_IN_PAGE}),
  subjects as (
    (select distinct subject from entries order by 1 limit $2)
    union (select key from leases where key > $1 and not ${isSeatSql('key')} and generation > 0 order by 1 limit $2)
    union (select key from holdings where key > $1 order by 1 limit $2)
    union (select prefix from registrations where prefix > $1 order by 1 limit $2)
    union (select prefix from closures where prefix > $1 and kind = 'maintenance' order by 1 limit $2)
    union (select prefix from closures where prefix > $1 and kind = 'quarantine' order by 1 limit $2)
    order by 1 limit $2)
  select subject, floor, coalesce((select generation from leases where key = subject), floor) as token,
    l.holder as lineage, l.origin as run, epoch_ms(l.granted_at) as since, epoch_ms(l.expires_at) as until,
    (select owner_id from registrations where prefix = subject) as owner,
    (select reason from closures where prefix = subject and kind = 'maintenance') as closure,
    (select reason from closures where prefix = subject and kind = 'quarantine') as quarantine,
    (select id from action_log where ${isAbout('s.subject')} order by subject desc, id desc limit 1) as "lastEntry",
    (h.lineage_id, h.until) is not distinct from (l.holder, l.expires_at)
      or (h.key is null and l.expires_at <= (select leasehold_now())) is true as listed
  from subjects s left join leases l on l.key = subject and not l.released left join holdings h on h.key = subject,
    (select coalesce(max(floor), 0) as floor from recoveries) latest
  where subject <= coalesce((select max(subject) from entries having count(*) = ${ENTRIES_IN_PAGE}), subject)
  order by subject`;

async function* readEntries(sql: Sql, first: string, last: string): AsyncGenerator<LogEntry[]> {
  for (let after: Pick<LogEntry, 'subject' | 'id'> | undefined = { subject: first, id: 0 }; after; ) {
    const chunk: LogEntry[] = await sql.query(
      `select id, epoch_ms(at) as at, op, subject, run_id as run, lineage_id as lineage, epoch_ms(until) as until,
         reason, previous_run as "previousRun", owner_id as owner, previous_owner_id as "previousOwner",
         (select coalesce(max(floor), 0) from recoveries where after_entry < action_log.id) as floor
       from action_log where (subject, id) > ($1, $2) and subject <= $3 order by subject, id limit $4`,
      [after.subject, after.id, last, ENTRIES_IN_CHUNK],
    );
    yield chunk;
    after = chunk[ENTRIES_IN_CHUNK - 1];
  }
}

/** Only the names of the fields are given, since one of them is the fencing token. */
function compare(live: Live, replayed: State): Mismatch[] {
  const { subject } = live;
  const fields = (Object.keys(UNTOUCHED) as (keyof State)[]).filter((field) => live[field] !== replayed[field]);
  if (fields.length > 0) return [{ subject, problem: `The live state and the log differ in: ${fields.join(', ')}.` }];
  return live.listed ? [] : [{ subject, problem: 'The list of held keys does not agree with its lease.' }];
}

export async function verifyLog(
  sql: Sql,
  after: string,
): Promise<{ subjects: number; entries: number; mismatches: Mismatch[]; last: string | undefined }> {
  const page = await sql.query<Live>(READ_LIVE, [after, SUBJECTS_IN_PAGE]);
  const replays = new Map(page.map((live) => [live.subject, { live, state: UNTOUCHED, outOfPlace: 0 }]));
  let entries = 0;
  for await (const chunk of readEntries(sql, page[0]?.subject ?? '', page.at(-1)?.subject ?? '')) {
    for (const entry of chunk) {
      const replay = replays.get(entry.subject);
      if (!replay || entry.id > (replay.live.lastEntry ?? 0)) continue;
      if (!follows(replay.state, entry)) replay.outOfPlace ||= entry.id;
      replay.state = apply(raised(replay.state, entry.floor), entry);
      entries++;
    }
  }
  const mismatches = [...replays].flatMap(([subject, { live, state, outOfPlace }]) =>
    outOfPlace
      ? [{ subject, problem: `Entry ${outOfPlace} cannot follow those before it.` }]
      : compare(live, raised(state, live.floor)),
  );
  return { subjects: page.length, entries, mismatches, last: page.at(-1)?.subject };
}
