/** What a mail says. It is plain text, so nothing in it can become markup. */
import type { Transaction } from '../db/transaction.ts';
import type { Brand } from '../http/pages/layout.ts';
import type { MailKind } from './outbox.ts';

export interface QueuedMail {
  readonly id: string;
  readonly kind: MailKind;
  readonly address: string;
  readonly userId: string | null;
  readonly about: string[];
}

export interface Message {
  /** The address as it is on record, where that may be spelt otherwise than it was typed. */
  readonly to?: string;
  readonly subject: string;
  /** Each is a line, or a list of lines. */
  readonly paragraphs: readonly (string | readonly string[])[];
  readonly brand?: Brand;
}

/** Writes a mail just before it is sent. Undefined means that there is nothing to send, or nobody to send it to. */
export type Composer = (tx: Transaction, mail: QueuedMail, publicUrl: string) => Promise<Message | undefined>;

export const nameOf = (brand: Brand | undefined): string => brand?.name ?? 'Leasehold';

/** A name cannot begin a line of its own, or turn the text around it backwards. */
const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ');

export function render({ subject, paragraphs, brand }: Message): { subject: string; text: string } {
  const help = brand?.support_contact ? [`Need help? ${brand.support_contact}`] : [];
  const text = [...paragraphs, ...help].map((lines) => [lines].flat().map(oneLine).join('\n')).join('\n\n');
  return { subject: oneLine(subject), text: `${text}\n` };
}
