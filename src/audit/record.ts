/**
 * Writes the audit log.
 *
 * The promise: an entry commits with its change, or neither does. Every operation's transaction passes through
 * `audited`, whatever carried its call. Seats, locks and job submissions have batches of their own, and never come here.
 */
import type { TSchema } from 'typebox';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Caller, Scope } from '../http/caller.ts';
import type { Operation } from '../http/operation.ts';
import { idsIn, keptFields } from './details.ts';

const STAFF_SCOPES: readonly Scope[] = ['admin', 'support', 'orders'];
const MAX_IDS = 100;

const INSERT = 'insert into audit_log (via, user_id, token_id, action, about, details) values ($1, $2, $3, $4, $5, $6)';

interface Request {
  readonly params: object;
  readonly query?: unknown;
  readonly body?: unknown;
}

const affected = new WeakMap<Transaction, string[]>();

/** Names a record that the transaction affects, where neither its request nor its answer does. */
export function noteAffected(tx: Transaction, id: string): void {
  const ids = affected.get(tx) ?? [];
  ids.push(id);
  affected.set(tx, ids);
}

/** Some calls ignore unknown fields, whose very names may be anything. */
function declaredFields(schema: TSchema | undefined, given: unknown): object {
  const { properties = {} } = Object(schema);
  if (typeof given !== 'object' || given === null) return {};
  return Object.fromEntries(Object.entries(given).filter(([name]) => Object.hasOwn(properties, name)));
}

/** An answer begins with the id of what was made or changed. Of its others, these two say whose that is. */
function idsOfAnswer(answer: Record<string, unknown>): string[] {
  return [...idsIn(answer).slice(0, 1), ...idsIn({ user_id: answer.user_id, order_id: answer.order_id })];
}

/** Does an operation's work and, if staff changed something by it, records that. */
export function audited<Result>(
  tx: Transaction,
  caller: Caller,
  { via, operation, request }: { via: 'api' | 'web'; operation: Operation; request: Request },
  work: (tx: Transaction, caller: Caller) => Promise<Outcome<Result>>,
): Promise<Outcome<Result>> {
  const isChange = operation.method !== 'GET' && !operation.changesNothing && !Object(request.query).dry_run;
  if (!isChange || !caller.scopes.some((scope) => STAFF_SCOPES.includes(scope))) return work(tx, caller);
  return work(tx, caller).then((answer) => {
    if (isRefusal(answer)) return answer;
    const details = keptFields({
      ...request.params,
      ...declaredFields(operation.query, request.query),
      ...declaredFields(operation.body, request.body),
    });
    const about = new Set([...idsIn(details), ...idsOfAnswer(Object(answer)), ...(affected.get(tx) ?? [])]);
    tx.send(INSERT, [via, caller.userId, caller.tokenId, operation.route, [...about].slice(0, MAX_IDS), details]);
    return answer;
  });
}

/** For what a person changes of their own account, on a page that is no operation. Only staff's changes are recorded. */
export function recordOwnChange(tx: Transaction, userId: string, action: string): void {
  tx.send(
    `insert into audit_log (via, user_id, action, about, details)
     select 'web', id, $2, array[id], '{}' from users where id = $1 and role in ('support', 'admin')`,
    [userId, action],
  );
}

/** For a command that reaches the database directly. It has no user, so the entry names the system's account. */
export function recordCommand(
  sql: { query(statement: string, values: unknown[]): Promise<unknown> },
  command: string,
  details: object = {},
): Promise<unknown> {
  const { SUDO_USER, USER, USERNAME } = process.env;
  const system_user = SUDO_USER ?? USER ?? USERNAME ?? `uid ${process.getuid?.()}`;
  return sql.query(INSERT, ['command', null, null, `leasehold ${command}`, [], { ...details, system_user }]);
}
