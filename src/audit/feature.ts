import Type, { type Static } from 'typebox';
import { readPage } from '../db/pages.ts';
import { type Feature, listOperation } from '../http/operation.ts';
import { Id, Name, Nullable, Paged, Time } from '../http/schemas.ts';

const AuditEntry = Type.Object({
  entry_id: Id,
  at: Time,
  via: Type.Enum(['api', 'web', 'command'], { description: 'A `command` reaches the database directly, as no user' }),
  user_id: Nullable(Id),
  user_name: Nullable(Type.String({ description: 'Null once the user is deleted' })),
  token_id: Nullable(Id),
  token_name: Nullable(Name),
  action: Type.String({ description: 'The call, such as `DELETE /admin/bindings/:id`, or the command' }),
  about: Type.Array(Type.String(), { description: 'The ids and order numbers that it concerned' }),
  details: Type.Record(Type.String(), Type.Unknown(), { description: 'The request, less secrets and personal data' }),
});
export type AuditEntry = Static<typeof AuditEntry>;

const SELECT = `
  select e.id as entry_id, at, via, e.user_id, (select name from users where id = e.user_id) as user_name,
    token_id, (select name from tokens where id = e.token_id) as token_name, action, about, details
  from audit_log e`;

export const audit = {
  operations: [
    listOperation({
      route: 'GET /admin/audit',
      summary: 'List the changes that staff and their tokens made, the newest first',
      description:
        'It covers the console, every token with the scope `admin`, `support` or `orders`, and the commands `migrate`, `recover` and `prune`. Seats, locks and job submissions are use, and are left out. An entry keeps the request’s ids, numbers, dates, statuses and `reason`. Other text reads `(not kept)`.',
      query: Paged({
        user_id: Type.String({ ...Id, description: 'Who made them' }),
        about: Type.String({ ...Id, description: 'An id or an order number' }),
      }),
      rows: { entries: AuditEntry },
      read(tx, query) {
        const where = { 'about @> array[?::text]': query.about };
        const within = { 'e.user_id': query.user_id };
        return readPage<AuditEntry>(tx, { select: SELECT, where, within, orderBy: 'e.id' }, query);
      },
    }),
  ],
} satisfies Feature;
