/** The mails about accounts. One that may reach a stranger holds no text that its asker chose. */
import { queryColumn, type Sql } from '../../db/sql.ts';
import { href } from '../../http/pages/html.ts';
import type { Brand } from '../../http/pages/layout.ts';
import { foldAddress } from '../../mail/address.ts';
import { createMailLink } from '../../mail/links.ts';
import { type Composer, type Message, nameOf, type QueuedMail } from '../../mail/message.ts';
import { findEnabledClient } from '../applications.ts';
import { findBrandOfUser } from '../brand.ts';
import { foldName } from '../users.ts';
import { isAddressTaken } from './addresses.ts';

export const FORGOT_PATH = '/forgot-password';
export const VERIFY_PATH = '/email/verify';
export const FINISH_SIGN_UP_PATH = '/sign-up/finish';

const ONE_DAY = 'The link works once, for a day.';
const NOT_YOU = 'If you did not ask for this, you can ignore it.';

async function brandOf(sql: Sql, { about: [clientId = ''] }: QueuedMail, userId: string): Promise<Brand | undefined> {
  return (await findEnabledClient(sql, clientId)) ?? findBrandOfUser(sql, userId);
}

const sign_up: Composer = async (tx, { id, address, about: [client_id = ''] }, publicUrl) => {
  const brand = await findEnabledClient(tx, client_id);
  if (!brand) return undefined;
  if (await isAddressTaken(tx, address)) {
    const paragraphs = [
      `Someone asked for a new ${brand.name} account with this address, but there is one already. Sign in to it, or if you have forgotten its password, go to:`,
      publicUrl + href(FORGOT_PATH, { client_id }),
      NOT_YOU,
    ];
    return { brand, subject: `You already have a ${brand.name} account`, paragraphs };
  }
  const url = publicUrl + href(FINISH_SIGN_UP_PATH, { client_id, link: createMailLink(tx, id, null) });
  const paragraphs = ['To make your account, open this link and choose a password:', url, `${ONE_DAY} ${NOT_YOU}`];
  return { brand, subject: `Your new ${brand.name} account`, paragraphs };
};

const verify_address: Composer = async (tx, { id, userId }, publicUrl) => {
  const brand = await findBrandOfUser(tx, userId ?? '');
  const url = publicUrl + href(VERIFY_PATH, { link: createMailLink(tx, id, userId) });
  const paragraphs = [`To add this address to your ${nameOf(brand)} account, open:`, url, `${ONE_DAY} ${NOT_YOU}`];
  return { brand, subject: `Verify your address for ${nameOf(brand)}`, paragraphs };
};

const address_removed: Composer = async (tx, { userId }) => {
  const brand = await findBrandOfUser(tx, userId ?? '');
  const paragraphs = [
    `This address no longer belongs to your ${nameOf(brand)} account, so it cannot sign you in or reset your password.`,
    'If that was not your wish, ask for help at once.',
  ];
  return { brand, subject: `Your address for ${nameOf(brand)} has changed`, paragraphs };
};

/** An account may be named by an address that it never verified. Its owner would otherwise wait for a mail in vain. */
async function explainUnverified(sql: Sql, mail: QueuedMail): Promise<Message | undefined> {
  const [userId] = await queryColumn(sql, 'select id from users where folded_name = $1 and not disabled', [
    foldName(mail.address),
  ]);
  if (!userId) return undefined;
  const brand = await brandOf(sql, mail, userId);
  const paragraphs = [
    'An account has this address as its name, but not as its verified address, so no link can be sent here. If the account is yours, ask for help, and you will be given a password link.',
    NOT_YOU,
  ];
  return { brand, subject: `Your password for ${nameOf(brand)}`, paragraphs };
}

const reset_password: Composer = async (tx, mail, publicUrl) => {
  // The lock keeps the address from being removed before the link is there to be ended.
  const [user] = await tx.query<{ id: string; name: string; email: string; hasPassword: boolean }>(
    `select id, name, email, password_hash is not null as "hasPassword" from users
     where folded_email = $1 and not disabled for share`,
    [foldAddress(mail.address)],
  );
  if (!user) return explainUnverified(tx, mail);
  const brand = await brandOf(tx, mail, user.id);
  const heading = { brand, to: user.email, subject: `Your password for ${nameOf(brand)}` };
  if (!user.hasPassword) {
    const advice = `The account ${user.name} has no password. On the sign-in page, press “Continue with” your provider.`;
    return { ...heading, paragraphs: [advice, NOT_YOU] };
  }
  const url = publicUrl + href('/password', { client_id: mail.about[0], link: createMailLink(tx, mail.id, user.id) });
  return { ...heading, paragraphs: [`To choose a new password for ${user.name}, open:`, url, `${ONE_DAY} ${NOT_YOU}`] };
};

export const accountComposers = { sign_up, verify_address, address_removed, reset_password };
