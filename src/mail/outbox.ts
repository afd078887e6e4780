/**
 * Queues mail in the transaction that calls for it.
 *
 * Queueing reads nothing of any account, so neither its answer nor its time tells whether an address has one. The worker
 * finds that out, and writes the text and any link only then, so that no table ever holds them.
 */
import { randomUUID } from 'node:crypto';
import { type Outcome, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import { lockName } from '../db/locks.ts';
import { queryOne } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Settings } from '../settings/settings.ts';
import { addTasks } from '../tasks/tasks.ts';
import { foldAddress, mailboxOf } from './address.ts';

export const MAIL_QUEUE = 'mail';
export const MAIL_KINDS = [
  'sign_up',
  'verify_address',
  'address_removed',
  'reset_password',
  'codes',
  'lost_codes',
  'invitation',
  'test',
] as const;
export type MailKind = (typeof MAIL_KINDS)[number];

export interface MailRequest {
  readonly kind: MailKind;
  readonly address: string;
  readonly userId?: string;
  readonly about?: readonly string[];
}

/** Each kind is counted by itself, so a flood of one does not keep another from its owner. */
const DAILY_FOR_ADDRESS = 3;
export const DAILY_FOR_MAILBOX = 10;
const HOURLY_FOR_ASKER = 60;
/** These go only to an address on record, so its aliases get nothing, and must not use up its share. */
const ON_RECORD: readonly MailKind[] = ['reset_password', 'lost_codes'];

const COUNT = `
  select count(*) as "forMailbox", count(*) filter (where folded_address = $3 and ($4::text is null or user_id = $4)) as "forAddress",
    (select count(*) from mails where asker = $5 and created_at > (select leasehold_now()) - interval '1 hour') as "forAsker"
  from mails where kind = $1 and mailbox = $2 and created_at > (select leasehold_now()) - interval '1 day'`;

interface Counts {
  readonly forMailbox: number;
  /** For the same user, where a mail is for one. */
  readonly forAddress: number;
  readonly forAsker: number;
}

const mailboxFor = ({ kind, address }: MailRequest): string =>
  ON_RECORD.includes(kind) ? foldAddress(address) : mailboxOf(address);

/** The counts stay so until the transaction ends. */
export function lockAndCount(tx: Transaction, request: MailRequest, askerHash?: string): Promise<Counts> {
  const { kind, address, userId } = request;
  if (askerHash) lockName(tx, `mail from ${askerHash}`);
  lockName(tx, `${kind} mail to ${mailboxFor(request)}`);
  return queryOne(tx, COUNT, [kind, mailboxFor(request), foldAddress(address), userId, askerHash]);
}

/** With no limit. Returns the mail's id. */
export async function queueMail(
  tx: Transaction,
  request: MailRequest,
  { askerHash = '', delaySeconds = 0 } = {},
): Promise<string> {
  const { kind, address, userId, about = [] } = request;
  const { id } = await queryOne<{ id: string }>(
    tx,
    `insert into mails (kind, address, folded_address, mailbox, asker, user_id, about)
     values ($1, $2, $3, $4, $5, $6, $7) returning id`,
    [kind, address, foldAddress(address), mailboxFor(request), askerHash, userId, about],
  );
  await addMailTask(tx, id, delaySeconds);
  return id;
}

export function addMailTask(tx: Transaction, subjectId: string, delaySeconds: number): Promise<void> {
  return addTasks(tx, [{ id: randomUUID(), recipientId: MAIL_QUEUE, subjectId, delaySeconds }]);
}

/** For a mail that someone asks for. `asker` is a user's id or, for a stranger, their network. */
export async function requestMail(
  tx: Transaction,
  { mail }: Settings,
  request: MailRequest,
  asker: string,
): Promise<Outcome<string>> {
  if (!mail) return refuse('mail_not_configured');
  const askerHash = hashSecret(asker);
  const { forAsker, forMailbox, forAddress } = await lockAndCount(tx, request, askerHash);
  if (forAsker >= HOURLY_FOR_ASKER) {
    return refuse('too_many_mails', {
      reason: 'asker',
      detail: 'You have asked for many mails. Try again in an hour.',
    });
  }
  if (forAddress >= DAILY_FOR_ADDRESS || forMailbox >= DAILY_FOR_MAILBOX) {
    const detail = 'That address has had several such mails today. Use one of those, or try again tomorrow.';
    return refuse('too_many_mails', { reason: 'address', detail });
  }
  return queueMail(tx, request, { askerHash });
}
