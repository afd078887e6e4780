import { isRefusal, refuse } from '../../basics/refusals.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { LOST_CODES_PATH } from '../../licensing/orders/lost-codes-page.ts';
import type { OwnPool } from '../../licensing/pools/pools.ts';
import { seatNotice, standingBadge } from '../licensing/situation.ts';
import { form } from '../shell/forms.ts';
import type { Page } from '../shell/page.ts';
import { badge, count, empty, link, live, pager, panel, path, plural, table } from '../shell/parts.ts';
import type { Action } from '../shell/section.ts';
import { day, deadline, endDay } from '../shell/times.ts';
import { seatAndDevices } from './devices.ts';
import type { Licence } from './operations.ts';

const LICENCES_ON_A_PAGE = 10;
const CODE = { name: 'code', label: 'Redeem a code', placeholder: 'XXXXX-XXXXX-XXXXX-XXXXX' } as const;
const LOST = html`<small><a href="${LOST_CODES_PATH}">Lost your code?</a></small>`;
const NO_LICENCES = empty('No licences yet', 'Redeem the code from your receipt, and it will show here.');
const UNKNOWN_CODE = refuse('code_not_found', { detail: 'That code is not known. Check it against your receipt.' });

/** A pool that has ended would not come back, so nothing is promised for it. */
function recoveryNotice({ status, recovery_until }: OwnPool): Html | undefined {
  if (status !== 'active' || !recovery_until) return undefined;
  return html`The server's database was recovered, so this licence cannot be used before ${deadline(recovery_until)}. It then works again by itself.`;
}

async function licencePanel(page: Page, licence: Licence): Promise<Html> {
  const { product, application, status, expires_at, max_devices } = licence;
  const hasDevices = licence.auth_type !== 'account';
  const term = [
    expires_at
      ? html`${status === 'expired' || licence.in_grace ? 'ended' : 'until'} ${day(expires_at)}`
      : 'no end date',
    licence.grace_until && html`, renew by ${day(licence.grace_until)}`,
    licence.updates_until && html` · updates until ${day(licence.updates_until)}`,
  ];
  const lead = html`${application} · ${term} · ${hasDevices ? `up to ${plural(max_devices, 'device')}` : 'any device'}`;
  const origin = html`Since ${day(licence.starts_at)}${licence.order_id && `, from order ${licence.order_id}`}`;
  return panel(product, hasDevices && (await seatAndDevices(page, licence)), {
    lead: html`${lead}<br>${origin}`,
    tools: [licence.trial && badge('trial'), standingBadge(licence)],
  });
}

async function poolPanel(page: Page): Promise<Html | undefined> {
  const pools = await page.list('GET /console/own-pools', { cursorName: 'pools' });
  if (pools.rows.length === 0) return undefined;
  const list = table(
    pools,
    {
      Pool: ({ name }) => html`<strong>${name}</strong>`,
      Status: standingBadge,
      'Free seats': (pool) => recoveryNotice(pool) ?? `${count(pool.seats_free)} of ${count(pool.seats)}`,
      Ends: endDay,
      '': ({ manager, pool_id }) => manager && link(path`/account/pools/${pool_id}`, 'Manage'),
    },
    empty('None'),
  );
  const held = await page.read('GET /console/own-pool-seats');
  return panel('Shared licences', [held.map(seatNotice), list], {
    lead: 'You take one of a pool’s seats while the program runs, on any device.',
  });
}

export async function licences(page: Page): Promise<Content> {
  const list = await page.list('GET /console/licences', { query: { limit: LICENCES_ON_A_PAGE } });
  const panels: Html[] = [];
  for (const licence of list.rows) panels.push(await licencePanel(page, licence));
  const shared = await poolPanel(page);
  if (shared) panels.push(shared);
  return [
    html`<section class="panel redeem">${form(page, { action: 'redeem', label: 'Redeem', fields: [CODE] })}${page.site.services.settings.mail && LOST}</section>`,
    live('licences', panels.length > 0 ? [panels, pager(list)] : NO_LICENCES),
  ];
}

export const licenceActions: Record<string, Action> = {
  redeem: {
    done: 'The code is redeemed.',
    async run(page) {
      const outcome = await page.call('POST /console/licences', { body: page.values([CODE]) });
      return isRefusal(outcome) && outcome.error === 'code_not_found' && !outcome.fields.detail
        ? UNKNOWN_CODE
        : outcome;
    },
  },
};
