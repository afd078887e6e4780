/** Checks the executors and users that an inventory names, and stores what is enforced without reading the inventory. */
import { isRefusal, type Outcome, type Refusal, refuse } from '../../basics/refusals.ts';
import { columns, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { foldName } from '../../identity/users.ts';
import { readExecutors } from '../../jobs/executors.ts';
import { type AccessList, replaceAccessLists } from '../../reservations/keys/closures.ts';
import { quoted } from '../wording.ts';
import type { Bed } from './bed.ts';
import { BED_SPACE, keysOfBed, prefixOf } from './bed-keys.ts';

const mistake = (bed: Bed, problem: string, fix: string): Refusal =>
  refuse('invalid_request', { detail: `The bed ${quoted(bed.name)} names ${problem}.`, fix });

async function checkExecutors(sql: Sql, beds: readonly Bed[]): Promise<Refusal | undefined> {
  const uses = beds.flatMap((bed) =>
    [bed.cleanup, bed.check].flatMap((job) => (job ? [{ bed, name: job.executor }] : [])),
  );
  const executors = await readExecutors(sql, [...new Set(uses.map(({ name }) => name))]);
  for (const { bed, name } of uses) {
    const executor = executors.get(name);
    if (keysOfBed(bed).every((key) => executor?.prefix && key.startsWith(executor.prefix))) continue;
    const problem = `the executor ${quoted(name)}, which ${executor ? 'does not serve its keys' : 'does not exist'}`;
    return mistake(bed, problem, `Declare one with: leasehold executor create NAME --url URL --prefix ${BED_SPACE}`);
  }
  return undefined;
}

/** A list holds ids, so that whoever later takes a departed user's name does not inherit their beds. */
async function readAccessLists(sql: Sql, beds: readonly Bed[]): Promise<Outcome<AccessList[]>> {
  const names = [...new Set(beds.flatMap(({ access = [] }) => access))];
  const users = await sql.query<{ id: string; folded_name: string }>(
    'select id, folded_name from users where folded_name = any($1) union select id, id from users where id = any($1)',
    [names.map(foldName)],
  );
  const idsByName = new Map(users.map(({ id, folded_name }) => [folded_name, id]));
  const ids = new Map(names.map((name) => [name, idsByName.get(foldName(name))]));
  for (const bed of beds) {
    const unknown = bed.access?.find((name) => !ids.get(name));
    if (unknown !== undefined)
      return mistake(bed, `the user ${quoted(unknown)}, who does not exist`, 'See: leasehold user list');
  }
  return beds.flatMap(({ name, access }) =>
    access ? [{ prefix: prefixOf(name), userIds: access.flatMap((user) => ids.get(user) ?? []) }] : [],
  );
}

/** A new check is due at once, and one whose interval has been shortened is not put off by the old one. */
function scheduleChecks(tx: Transaction, beds: readonly Bed[]): void {
  const checks = beds.flatMap(({ name, check }) => (check ? [{ prefix: prefixOf(name), ...check }] : []));
  const [prefixes, seconds] = columns(checks, ['prefix', 'every_seconds']);
  tx.send(
    `update bed_care set check_due_at = null
     where prefix in (select prefix from bed_care where check_due_at is not null except select unnest($1::id[]))`,
    [prefixes],
  );
  tx.send(
    `insert into bed_care (prefix, check_due_at)
     select prefix, now + coalesce((
       select make_interval(secs => seconds) from bed_care where prefix = given.prefix and check_due_at is not null), '0')
     from unnest($1::id[], $2::integer[]) given (prefix, seconds), leasehold_now() now
     on conflict (prefix) do update set check_due_at = least(bed_care.check_due_at, excluded.check_due_at)`,
    [prefixes, seconds],
  );
}

/** Gives a function that stores it all, to be called once the beds' space is locked. */
export async function prepareCare(tx: Transaction, beds: readonly Bed[]): Promise<Outcome<() => void>> {
  const lists = (await checkExecutors(tx, beds)) ?? (await readAccessLists(tx, beds));
  if (isRefusal(lists)) return lists;
  return () => {
    replaceAccessLists(tx, lists);
    scheduleChecks(tx, beds);
  };
}
