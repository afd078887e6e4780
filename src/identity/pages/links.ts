/** Where users link providers to their own account. */

import { isRefusal, type Refusal } from '../../basics/refusals.ts';
import { type Html, html } from '../../http/pages/html.ts';
import { hidden, problem } from '../../http/pages/parts.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { authenticatedWithin, type Visitor } from '../browsers.ts';
import { type Link, listLinks, removeOwnLink } from '../providers/links.ts';
import { enabledProviders, type StoredProvider } from '../providers/providers.ts';
import type { ProviderFlow } from './provider-flow.ts';
import { BACK_TO_ACCOUNT, RECENT_SECONDS, sendToSignIn, signedIn } from './visitor.ts';

export const LINKS_PATH = '/linked-accounts';

function linkedRow(visit: Visit, { link_id, provider_label, known_as }: Link): Html {
  const button = html`<button class="secondary danger small" aria-label="Remove: ${provider_label}">Remove</button>`;
  return html`<li>
    <div><strong>${provider_label}</strong><small>Linked to ${known_as}</small></div>
    ${visit.form([hidden('id', link_id), button], LINKS_PATH)}
  </li>`;
}

function unlinkedRow(visit: Visit, { name, label }: StoredProvider): Html {
  const button = html`<button class="secondary small" aria-label="Link: ${label}">Link</button>`;
  return html`<li><div><strong>${label}</strong><small>Not linked</small></div>${visit.form(button, `${LINKS_PATH}/${name}`)}</li>`;
}

export function linkPages(services: Services, flow: ProviderFlow): PageRoute[] {
  const { db, wakeups } = services;

  async function show(visit: Visit, { userId, name }: Visitor, refusal?: Refusal): Promise<void> {
    const { rows: links } = await listLinks(db, { user_id: userId });
    const others = (await enabledProviders(db)).filter(({ provider_id }) =>
      links.every((link) => link.provider_id !== provider_id),
    );
    const rows = [...links.map((link) => linkedRow(visit, link)), ...others.map((other) => unlinkedRow(visit, other))];
    visit.show(
      {
        title: 'Linked accounts',
        lead: html`Other ways to sign in as <strong>${name}</strong>. Removing one ends the sign-ins that came through it.`,
        body: [
          problem(refusal && explain(refusal)),
          html`<ul class="rows">${rows.length > 0 ? rows : html`<li class="muted">This server offers none.</li>`}</ul>`,
        ],
        footer: BACK_TO_ACCOUNT,
        formsLeaveSite: others.length > 0,
      },
      refusal,
    );
  }

  async function remove(visit: Visit, visitor: Visitor): Promise<void> {
    const removed = await db.transaction((tx) => removeOwnLink(tx, wakeups, visit.field('id'), visitor));
    return isRefusal(removed) ? show(visit, visitor, removed) : visit.redirect(LINKS_PATH);
  }

  async function add(visit: Visit, visitor: Visitor): Promise<void> {
    if (!(await authenticatedWithin(db, visitor, RECENT_SECONDS))) {
      return sendToSignIn(visit, { returnTo: LINKS_PATH, fresh: true });
    }
    return flow.begin(visit, { returnTo: LINKS_PATH, startedAt: LINKS_PATH, linkingFor: visitor.signInId }, true);
  }

  return [
    { path: LINKS_PATH, get: signedIn(services, show), post: signedIn(services, remove) },
    { path: `${LINKS_PATH}/:provider`, post: signedIn(services, add, { returnTo: LINKS_PATH }) },
  ];
}
