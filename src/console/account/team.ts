/** The page on which a manager looks after their pool. */
import { isRefusal } from '../../basics/refusals.ts';
import { html } from '../../http/pages/html.ts';
import { ACCOUNT_PATH } from '../../identity/pages/visitor.ts';
import { peakPanel } from '../licensing/pool-peaks.ts';
import { poolSeatStatus, poolUse, standingBadge } from '../licensing/situation.ts';
import { invitationsPanel, keysPanel, memberTable, teamActions } from '../licensing/team.ts';
import type { Page } from '../shell/page.ts';
import { empty, live, panel, table } from '../shell/parts.ts';
import { Redirect, type Screen, type SectionRoute } from '../shell/section.ts';
import { day } from '../shell/times.ts';

async function show(page: Page): Promise<Screen | Redirect> {
  const pool = await page.call('GET /auth/pools/:id', { params: page.id() });
  // As for a manager who has just stepped down.
  if (isRefusal(pool)) return new Redirect(ACCOUNT_PATH);
  const seats = table(
    await page.list('GET /auth/pools/:id/seats', { params: page.id(), cursorName: 'seats' }),
    {
      Seat: poolSeatStatus,
      'Held by': (row) => row.user_name,
      Device: (row) => row.device_name,
    },
    empty('No seats'),
  );
  const use = `In use: ${poolUse(pool)}`;
  return {
    title: pool.name,
    parent: { label: 'Your account', path: ACCOUNT_PATH },
    badge: standingBadge(pool),
    lead: pool.expires_at && html`Until ${day(pool.expires_at)}`,
    body: [
      panel('Members', await memberTable(page, 'auth', (row) => row.user_name)),
      await invitationsPanel(page),
      live('seats', panel('Seats', seats, { lead: use })),
      await peakPanel(page, pool),
      await keysPanel(page, pool),
    ],
  };
}

export const teamRoute: SectionRoute = { path: `${ACCOUNT_PATH}/pools/:id`, show, actions: teamActions };
