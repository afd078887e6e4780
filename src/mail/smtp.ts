import { createTransport } from 'nodemailer';
import { isLoopback } from '../basics/loopback.ts';
import type { MailSettings } from '../settings/mail.ts';
import { type Message, render } from './message.ts';

export interface SendFailure {
  /** The server's own words are left out, since they may quote the address or a link. */
  readonly note: string;
  /** The server will never take this mail. */
  readonly isFinal: boolean;
}

export type SendMail = (address: string, message: Message) => Promise<SendFailure | undefined>;

const SILENCE_MS = 20_000;

const CAUSES: Readonly<Record<string, string>> = {
  EAUTH: 'refused the name or the password in SMTP_URL',
  ETLS: 'offered no TLS that can be trusted',
  ETIMEDOUT: 'did not answer in time',
  EENVELOPE: 'refused the sender or the recipient',
  EMESSAGE: 'refused the message',
};

function failureOf(error: unknown): SendFailure {
  const { code, command, responseCode } = Object(error);
  const cause = /certificate|ssl/i.test(String(error)) && !responseCode ? CAUSES.ETLS : CAUSES[code];
  const note = `The mail server ${cause ?? 'could not be reached'} (${[code, responseCode].join(' ').trim()}).`;
  // A refused password or sender is a mistake in the settings, and the mail waits for it to be mended.
  return { note, isFinal: responseCode >= 500 && ['RCPT TO', 'DATA'].includes(command) };
}

/** Links and the password leave this machine only over TLS, unless the URL says `requireTLS=false`. */
function withDefaults(smtpUrl: string): string {
  const url = new URL(smtpUrl);
  const defaults = isLoopback(url) ? { 'tls.rejectUnauthorized': false } : { requireTLS: true };
  const waits = { connectionTimeout: SILENCE_MS, greetingTimeout: SILENCE_MS, socketTimeout: SILENCE_MS };
  for (const [name, value] of Object.entries({ ...defaults, ...waits })) {
    if (!url.searchParams.has(name)) url.searchParams.set(name, String(value));
  }
  return url.href;
}

export function smtpSender({ smtpUrl, from }: MailSettings): SendMail {
  const transport = createTransport(withDefaults(smtpUrl));
  // RFC 3834, section 5: no absence notice is sent back.
  const headers = { 'auto-submitted': 'auto-generated' };
  return (address, message) =>
    transport
      .sendMail({ from, to: { name: '', address }, headers, ...render(message) })
      .then(() => undefined, failureOf);
}
