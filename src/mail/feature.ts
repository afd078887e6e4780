import Type, { type Static } from 'typebox';
import { isRefusal } from '../basics/refusals.ts';
import { readPage } from '../db/pages.ts';
import { type Feature, listOperation, operation } from '../http/operation.ts';
import { Id, Nullable, Paged, Strict, Time } from '../http/schemas.ts';
import type { Services } from '../runtime/services.ts';
import { QUEUE_OPTIONS } from '../tasks/pg-boss.ts';
import { foldAddress } from './address.ts';
import { MAIL_KINDS, MAIL_QUEUE, requestMail } from './outbox.ts';
import { Address } from './schemas.ts';

export const MAIL_STATUSES = ['waiting', 'sent', 'skipped', 'failed'] as const;

export const Mail = Type.Object({
  mail_id: Id,
  kind: Type.Enum(MAIL_KINDS),
  email: Type.String(),
  status: Type.Enum(MAIL_STATUSES, { description: '`skipped`: there was nothing to send, as to an unknown address' }),
  attempts: Type.Integer(),
  note: Nullable(Type.String({ description: 'Why the last attempt failed' })),
  created_at: Time,
});
type Mail = Static<typeof Mail>;

const SELECT = 'select id as mail_id, kind, address as email, status, attempts, note, created_at from mails';

export async function mail({ settings, boss }: Services) {
  if (settings.mail) await boss.createQueue(MAIL_QUEUE, QUEUE_OPTIONS);
  return {
    operations: [
      listOperation({
        route: 'GET /admin/mails',
        summary: "List the last week's mails, without their text",
        description:
          'A mail is retried for three days, and its record is kept for eight. Its text and link are made as it is sent, and only the link’s hash is stored. Each day an address gets 3 mails of a kind, or 10 with its aliases, such as `name+tag@`. One user or network can ask for 60 an hour. After 10 orders in a day, a buyer’s further codes come together, once an hour.',
        query: Paged({ email: Address, status: Mail.properties.status }),
        rows: { mails: Mail },
        read(tx, query) {
          const within = { folded_address: query.email && foldAddress(query.email), status: query.status };
          return readPage<Mail>(tx, { select: SELECT, within, orderBy: 'id' }, query);
        },
      }),
      operation({
        route: 'POST /admin/mails/test',
        summary: 'Send a test mail',
        body: Strict({ email: Address }),
        answer: Type.Object({ mail_id: Id }),
        refusals: ['mail_not_configured', 'too_many_mails'],
        async run(tx, { userId }, { body }) {
          const id = await requestMail(tx, settings, { kind: 'test', address: body.email }, userId);
          return isRefusal(id) ? id : { mail_id: id };
        },
      }),
    ],
  } satisfies Feature;
}
