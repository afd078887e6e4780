/** The link in a mail, which shows that whoever opens it reads that mailbox. */
import { hashSecret, newSecret } from '../basics/secrets.ts';
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { QueuedMail } from './message.ts';
import type { MailKind } from './outbox.ts';

export const QUEUED_FIELDS = 'id, kind, address, user_id as "userId", about';

/**
 * Returns its secret. It lasts as long as a mail counts towards the limit, and a newer one does not end it. So a stranger
 * who uses up an address's mails leaves its owner with links that work.
 */
export function createMailLink(tx: Transaction, mailId: string, userId: string | null): string {
  const secret = newSecret('lhm');
  tx.send(
    `update mails set link_hash = $2, link_expires_at = leasehold_now() + interval '1 day', user_id = $3 where id = $1`,
    [mailId, hashSecret(secret), userId],
  );
  return secret;
}

/** Looking does not use the link up, since mail scanners open links too. */
export async function findMailOfLink(sql: Sql, kind: MailKind, secret: string): Promise<QueuedMail | undefined> {
  const [mail] = await sql.query<QueuedMail>(
    `select ${QUEUED_FIELDS} from mails where link_hash = $1 and kind = $2 and link_expires_at > leasehold_now()`,
    [hashSecret(secret), kind],
  );
  return mail;
}

/** The user's row must be locked. */
export function endMailLinks(tx: Transaction, userId: string): void {
  tx.send('update mails set link_hash = null where user_id = $1 and link_hash is not null', [userId]);
}
