import { isRefusal, type Refusal } from '../../basics/refusals.ts';
import { html } from '../../http/pages/html.ts';
import type { PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import { findApplication } from '../../identity/applications.ts';
import { ACCOUNT_PATH, currentVisitor, sendToSignIn, switchAccount } from '../../identity/pages/visitor.ts';
import type { Services } from '../../runtime/services.ts';
import { findInvitedPool, JOIN_PATH, join } from './invitations.ts';

function showDead(visit: Visit, refusal: Refusal): void {
  const lead = 'It has been used or withdrawn, or has expired. Ask whoever sent it for a new one.';
  const footer = html`<a href="${ACCOUNT_PATH}">Go to your account</a>`;
  visit.show({ title: 'This invitation no longer works', lead, footer }, refusal);
}

export function joinPage({ db }: Services): PageRoute {
  async function show(visit: Visit): Promise<void> {
    const pool = await findInvitedPool(db, visit.query('invitation'));
    if (isRefusal(pool)) return showDead(visit, pool);
    const application = await findApplication(db, pool.application_id);
    if (isRefusal(application)) return showDead(visit, application);
    const visitor = await currentVisitor(db, visit);
    if (!visitor) return sendToSignIn(visit, { clientId: application.client_id });
    visit.show({
      title: `Join ${pool.name}`,
      lead: html`You can then use <strong>${application.name}</strong> on this team’s seats. Its managers see your name, and
        which device has a seat.`,
      body: visit.form(html`<button>Join</button>`),
      footer: switchAccount(visit, visitor, application.client_id),
    });
  }

  async function accept(visit: Visit): Promise<void> {
    const joined = await db.transaction(async (tx) => {
      const visitor = await currentVisitor(tx, visit);
      return visitor && join(tx, { userId: visitor.userId, applicationId: null }, visit.query('invitation'));
    });
    if (!joined) return show(visit);
    return isRefusal(joined) ? showDead(visit, joined) : visit.redirect(ACCOUNT_PATH);
  }

  return { path: JOIN_PATH, get: show, post: accept };
}
