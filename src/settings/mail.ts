import { isAddress } from '../mail/address.ts';
import { badSetting, readText, readUrl } from './environment.ts';

export interface MailSettings {
  readonly smtpUrl: string;
  readonly from: { readonly name: string; readonly address: string };
}

export function readMailSettings(env: NodeJS.ProcessEnv): MailSettings | undefined {
  const smtpUrl = readUrl(env, 'SMTP_URL', ['smtp', 'smtps']);
  const from = readText(env, 'LEASEHOLD_MAIL_FROM');
  if (!smtpUrl && !from) return undefined;
  if (!smtpUrl) throw badSetting('SMTP_URL', 'set together with LEASEHOLD_MAIL_FROM');
  const [, name = '', address = from ?? ''] = /^"?(.*?)"?\s*<(.*)>$/.exec(from ?? '') ?? [];
  if (isAddress(address)) return { smtpUrl, from: { name, address } };
  throw badSetting('LEASEHOLD_MAIL_FROM', 'set with SMTP_URL, to an address such as "Example <licences@example.com>"');
}
