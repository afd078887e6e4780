/** A page on which a stranger asks for a mail. What it answers depends on no account. */
import { invalid, isRefusal, type Refusal } from '../basics/refusals.ts';
import { type Content, type Html, html } from '../http/pages/html.ts';
import type { View } from '../http/pages/layout.ts';
import { field, problem } from '../http/pages/parts.ts';
import { explain } from '../http/pages/routes.ts';
import type { Visit } from '../http/pages/visit.ts';
import { networkOf, sourceAddress } from '../http/source.ts';
import type { Services } from '../runtime/services.ts';
import { tidyAddress } from './address.ts';
import { type MailKind, requestMail } from './outbox.ts';

export const NO_ADDRESS: Refusal = invalid('That is not an email address.');

export function addressField(visit: Visit, label = 'Email address'): Html {
  return field({ name: 'email', label, value: visit.field('email'), autocomplete: 'email', autofocus: true });
}

export interface Asking extends Pick<View, 'title' | 'lead' | 'footer'> {
  readonly kind: MailKind;
  readonly about?: readonly string[];
  readonly button: string;
  /** What the next page says of the address. */
  sent(address: Html): Content;
}

export function showAsking(visit: Visit, { title, lead, footer, button }: Asking, refusal?: Refusal): void {
  const form = [problem(refusal && explain(refusal)), addressField(visit), html`<button>${button}</button>`];
  visit.show({ title, lead, body: visit.form(form), footer }, refusal);
}

export async function sendAsked({ db, settings }: Services, visit: Visit, asking: Asking): Promise<void> {
  const { kind, about, sent, footer } = asking;
  const address = tidyAddress(visit.field('email'));
  if (!address) return showAsking(visit, asking, NO_ADDRESS);
  const network = networkOf(sourceAddress(visit.request));
  const queued = await db.transaction((tx) => requestMail(tx, settings, { kind, address, about }, network));
  // How often others have asked about an address is not the visitor's to know.
  if (isRefusal(queued) && queued.fields.reason !== 'address') return showAsking(visit, asking, queued);
  const body = html`<small>Nothing there? Look among the spam. At most three are sent in a day, so an earlier one may be
    the one to use.</small>`;
  visit.show({ title: 'Check your mail', lead: sent(html`<strong>${address}</strong>`), body, footer });
}
