/** Writes and sends mail. */
import { accountComposers } from '../src/identity/addresses/mails.ts';
import { composeCodes, composeLostCodes } from '../src/licensing/orders/mails.ts';
import { composeInvitation } from '../src/licensing/teams/invitation-mail.ts';
import { beginAttempt, recordAttempt } from '../src/mail/attempts.ts';
import type { Composer } from '../src/mail/message.ts';
import { MAIL_QUEUE, type MailKind } from '../src/mail/outbox.ts';
import { smtpSender } from '../src/mail/smtp.ts';
import type { Services } from '../src/runtime/services.ts';
import type { MailSettings } from '../src/settings/mail.ts';
import type { Task } from '../src/tasks/tasks.ts';
import type { TaskHandler } from './queue-workers.ts';

const COMPOSERS: Readonly<Record<MailKind, Composer>> = {
  ...accountComposers,
  codes: composeCodes,
  lost_codes: composeLostCodes,
  invitation: composeInvitation,
  test: async (_tx, _mail, publicUrl) => ({
    subject: 'A test from Leasehold',
    paragraphs: [`Mail works. Links in it will lead to ${publicUrl}`],
  }),
};

export function mailHandler({ db, log, publicUrl }: Services, settings: MailSettings): TaskHandler {
  const send = smtpSender(settings);

  async function attempt(task: Task): Promise<void> {
    const mail = await beginAttempt(db, task.subjectId);
    const message = mail && (await db.transaction((tx) => COMPOSERS[mail.kind](tx, mail, publicUrl())));
    const failure = message && (await send(message.to ?? mail.address, message));
    if (failure) log.warn({ mail_id: task.subjectId, note: failure.note }, 'A mail was not sent');
    await db.transaction((tx) => recordAttempt(tx, task, failure ?? (message ? 'sent' : 'skipped')));
  }

  return { idPrefix: MAIL_QUEUE, maxInFlight: 4, load: async () => attempt };
}
