import Type, { type Static } from 'typebox';
import { invalid, isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { newSecret } from '../basics/secrets.ts';
import { type Page, type PageRequest, readPage } from '../db/pages.ts';
import { prepared, queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { Id, Name, Nullable, Strict, Time } from '../http/schemas.ts';
import { prefixProblem } from '../reservations/keys/names.ts';
import { createQueue } from '../tasks/tasks.ts';
import type { Wakeups } from '../wakeups/wakeups.ts';
import { checkUrl, newSigningSecret, REPLACE_SECRET, Url } from '../webhooks/recipients.ts';

export const NewExecutor = Strict({
  name: Name,
  url: Url,
  prefix: Type.Optional(Type.String({ maxLength: 255, description: 'Jobs may name only keys under this prefix' })),
  application_id: Type.Optional(Type.String({ ...Id, description: "Jobs may name only this application's seats" })),
});
export const ExecutorChanges = Strict({
  url: Type.Optional(Url),
  disabled: Type.Optional(Type.Boolean({ description: 'A disabled executor takes no new jobs' })),
});

export const Executor = Type.Object({
  executor_id: Id,
  name: Name,
  url: Url,
  prefix: Nullable(Type.String()),
  application_id: Nullable(Id),
  disabled: Type.Boolean(),
  created_at: Time,
});
export type Executor = Static<typeof Executor>;
export const ExecutorWithSecret = Type.Object({ ...Executor.properties, secret: Type.String() });
type ExecutorWithSecret = Static<typeof ExecutorWithSecret>;

const FIELDS = 'id as executor_id, name, url, prefix, application_id, disabled, created_at';
const READ = prepared(`
  select ${FIELDS} from executors where id = any($1) union all select ${FIELDS} from executors where name = any($1)`);

async function checkBound(
  sql: Sql,
  { prefix, application_id }: Static<typeof NewExecutor>,
): Promise<Refusal | undefined> {
  if ((prefix === undefined) === (application_id === undefined)) return invalid('Give either prefix or application_id');
  if (prefix !== undefined) {
    const problem = prefixProblem(prefix);
    return problem === undefined ? undefined : invalid(`prefix ${problem}`);
  }
  const found = await sql.query('select from applications where id = $1', [application_id]);
  return found.length > 0 ? undefined : refuse('application_not_found');
}

export async function createExecutor(
  tx: Transaction,
  wakeups: Wakeups,
  fields: Static<typeof NewExecutor>,
): Promise<Outcome<ExecutorWithSecret>> {
  const refusal = checkUrl(fields.url) ?? (await checkBound(tx, fields));
  if (refusal) return refusal;
  const [executor] = await tx.query<ExecutorWithSecret>(
    `insert into executors (name, url, prefix, application_id, secret, report_key) values ($1, $2, $3, $4, $5, $6)
     on conflict (name) do nothing returning ${FIELDS}, secret`,
    [fields.name, fields.url, fields.prefix, fields.application_id, newSigningSecret(), newSecret('key')],
  );
  if (!executor) return refuse('name_taken');
  await createQueue(tx, wakeups, executor.executor_id);
  return executor;
}

/** Wherever an executor is named, its id serves as well. */
export async function readExecutors(sql: Sql, names: readonly string[]): Promise<Map<string, Executor>> {
  const found = await sql.query<Executor>(READ, [names]);
  return new Map([
    ...found.map((executor) => [executor.name, executor] as const),
    ...found.map((executor) => [executor.executor_id, executor] as const),
  ]);
}

export async function findExecutor(sql: Sql, name: string): Promise<Outcome<Executor>> {
  return (await readExecutors(sql, [name])).get(name) ?? refuse('executor_not_found');
}

export function listExecutors(sql: Sql, page: PageRequest): Promise<Page<Executor>> {
  return readPage<Executor>(sql, { select: `select ${FIELDS} from executors`, orderBy: 'id' }, page);
}

export async function updateExecutor(
  sql: Sql,
  name: string,
  { url, disabled }: Static<typeof ExecutorChanges>,
): Promise<Outcome<Executor>> {
  const executor = checkUrl(url) ?? (await findExecutor(sql, name));
  if (isRefusal(executor)) return executor;
  return queryOne<Executor>(
    sql,
    `update executors set url = coalesce($2, url), disabled = coalesce($3, disabled) where id = $1 returning ${FIELDS}`,
    [executor.executor_id, url, disabled],
  );
}

export async function replaceSecret(sql: Sql, name: string): Promise<Outcome<ExecutorWithSecret>> {
  const executor = await findExecutor(sql, name);
  if (isRefusal(executor)) return executor;
  return queryOne<ExecutorWithSecret>(
    sql,
    `update executors e set ${REPLACE_SECRET} where id = $1 returning ${FIELDS}, secret`,
    [executor.executor_id, newSigningSecret()],
  );
}
