/** Mails buyers their codes. A mail names orders, and the codes are read as it is sent, so a refunded one is left out. */
import { invalid, isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import { queryColumn, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import type { Brand } from '../../http/pages/layout.ts';
import { BRAND_FIELDS } from '../../identity/brand.ts';
import { ACCOUNT_PATH } from '../../identity/pages/visitor.ts';
import { foldAddress } from '../../mail/address.ts';
import type { Composer, Message } from '../../mail/message.ts';
import { DAILY_FOR_MAILBOX, lockAndCount, queueMail } from '../../mail/outbox.ts';
import type { Settings } from '../../settings/settings.ts';
import { lockOrder } from './orders.ts';

const BUSY_MAILBOX_WAIT_SECONDS = 3600;
/** As many as one order can have. */
const MAX_CODES = 10_000;

/**
 * Codes that were paid for are never dropped. A mailbox that has had many such mails today gets the rest in one mail an
 * hour.
 */
async function queueCodes(tx: Transaction, orderId: string, address: string): Promise<void> {
  const request = { kind: 'codes', address, about: [orderId] } as const;
  const { forMailbox } = await lockAndCount(tx, request);
  const joined = await tx.query(
    `update mails set about = array_remove(about, $2) || $2::text
     where folded_address = $1 and kind = 'codes' and attempts = 0 returning true`,
    [foldAddress(address), orderId],
  );
  if (joined.length > 0) return;
  await queueMail(tx, request, { delaySeconds: forMailbox < DAILY_FOR_MAILBOX ? 0 : BUSY_MAILBOX_WAIT_SECONDS });
}

/** Each code that its buyer has yet to use, with the address that it belongs to. */
function readUnusedCodes(sql: Sql, orderId: string): Promise<string[]> {
  return queryColumn(
    sql,
    `select id || lower(email) from codes
     where order_id = $1 and email is not null and not voided and authorization_id is null and not pool_redeemed`,
    [orderId],
  );
}

/** Makes a change to a locked order, and mails it if that gave its buyer a code. So a repeat or a renewal sends nothing. */
export async function mailingNewCodes(
  tx: Transaction,
  { mail }: Settings,
  { order_id, email }: { order_id: string; email: string | null },
  change: () => Promise<void>,
): Promise<void> {
  if (!mail || !email) return change();
  const before = new Set(await readUnusedCodes(tx, order_id));
  await change();
  if ((await readUnusedCodes(tx, order_id)).some((code) => !before.has(code))) await queueCodes(tx, order_id, email);
}

export async function mailOrder(tx: Transaction, { mail }: Settings, id: string): Promise<Outcome<{ email: string }>> {
  if (!mail) return refuse('mail_not_configured');
  const order = await lockOrder(tx, id);
  if (isRefusal(order)) return order;
  if (!order.email) return invalid('This order has no address.');
  await queueCodes(tx, id, order.email);
  return { email: order.email };
}

interface BoughtCode extends Brand {
  readonly code: string;
  readonly email: string;
  readonly product: string;
  readonly isUsed: boolean;
  readonly isPool: boolean;
}

const READ_GOOD_CODES = `
  select c.code, c.email, p.name as product, c.authorization_id is not null or c.pool_redeemed as "isUsed",
    c.pool_id is not null as "isPool", brand.*
  from codes c join products p on p.id = c.product_id,
    lateral (select ${BRAND_FIELDS} from applications where id = p.application_id and not disabled) brand
  where lower(c.email) = lower($1) and ($2::text[] is null or c.order_id = any($2)) and not c.voided and not c.surplus
    and coalesce((select status = 'active' from authorizations where id = c.authorization_id), true)
    and not (c.pool_redeemed and not exists (select from authorizations where pool_id = c.pool_id and status = 'active'))
  order by "isUsed", c.id desc limit ${MAX_CODES + 1}`;

async function compose(
  sql: Sql,
  address: string,
  orders: string[] | null,
  publicUrl: string,
): Promise<Message | undefined> {
  const found = await sql.query<BoughtCode>(READ_GOOD_CODES, [address, orders]);
  const [first] = found;
  if (!first) return undefined;
  // Addresses that compare as equal may still be two mailboxes.
  const codes = found.filter(({ email }) => foldAddress(email) === foldAddress(first.email)).slice(0, MAX_CODES);
  const brand = codes.every(({ name }) => name === first.name) ? first : undefined;
  const lines = codes.map(
    ({ code, product, isPool, isUsed }) =>
      `${code}  ${product}${isPool ? ', for a team' : ''}${isUsed ? ' (already in use)' : ''}`,
  );
  const noun = codes.length > 1 ? 'codes' : 'code';
  return {
    to: first.email,
    brand,
    subject: `Your ${brand?.name ?? 'licence'} ${noun}`,
    paragraphs: [
      `Your ${noun}:`,
      lines,
      ...(found.length > MAX_CODES ? ['There are more than one mail holds. Ask for help to get the rest.'] : []),
      `Enter a code in the program, or redeem it at ${publicUrl}${ACCOUNT_PATH}`,
      'Whoever has a code can use it, so keep this mail to yourself.',
    ],
  };
}

export const composeCodes: Composer = (tx, { address, about }, publicUrl) => compose(tx, address, about, publicUrl);
export const composeLostCodes: Composer = (tx, { address }, publicUrl) => compose(tx, address, null, publicUrl);
