import { type Html, href, html } from '../../http/pages/html.ts';
import { hidden, success, time } from '../../http/pages/parts.ts';
import type { PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../services.ts';
import type { Visitor } from '../browsers.ts';
import { type Consent, listConsents, revokeConsent } from '../consents.ts';
import { listSignIns, revokeSignIn, type SignIn } from '../sign-ins.ts';
import { ACCOUNT_PATH, signedIn, signOutButton } from './visitor.ts';

const NOTICES = new Map([
  ['password', 'Your password is saved.'],
  ['sign-ins', 'That sign-in has ended.'],
  ['consents', 'That application no longer has access.'],
]);

const KIND_NAMES = { browser: 'Web browser', cli: 'Command line', application: 'Application' };

/** Android also calls itself Linux, and an iPhone likens itself to a Mac, so the order matters. */
const SYSTEMS = ['iPhone', 'iPad', 'Android', 'Windows', 'Mac', 'Linux'];

function nameOf({ kind, application_name, user_agent }: SignIn): string {
  const name = application_name ?? KIND_NAMES[kind];
  // The command line may have been approved from another device.
  const system = kind !== 'cli' && SYSTEMS.find((each) => user_agent.includes(each));
  return system ? `${name} on ${system}` : name;
}

function revokeButton(visit: Visit, list: string, id: string, verb: string, subject: string): Html {
  const button = html`<button class="secondary danger small" aria-label="${verb}: ${subject}">${verb}</button>`;
  return visit.form([hidden('id', id), button], `${ACCOUNT_PATH}/${list}/revoke`);
}

function signInRow(visit: Visit, visitor: Visitor, signIn: SignIn): Html {
  const name = nameOf(signIn);
  const isThis = signIn.sign_in_id === visitor.signInId;
  return html`<li>
    <div><strong>${name}</strong><small>From ${signIn.address} · last used ${time(signIn.last_used_at)}</small></div>
    ${isThis ? html`<span class="badge">This browser</span>` : revokeButton(visit, 'sign-ins', signIn.sign_in_id, 'Revoke', name)}
  </li>`;
}

function consentRow(visit: Visit, { consent_id, application_name, created_at }: Consent): Html {
  return html`<li>
    <div><strong>${application_name}</strong><small>Allowed ${time(created_at)}</small></div>
    ${revokeButton(visit, 'consents', consent_id, 'Remove', application_name)}
  </li>`;
}

function section(title: string, lead: string, rows: Html[], older: Record<string, string | undefined>): Html {
  const more = href(ACCOUNT_PATH, older);
  return html`<section class="card">
    <hgroup><h2>${title}</h2><p>${lead}</p></hgroup>
    <ul class="rows">${rows.length > 0 ? rows : html`<li class="muted">None.</li>`}</ul>
    ${more !== ACCOUNT_PATH && html`<a href="${more}">Show older</a>`}
  </section>`;
}

export function accountPages(services: Services): PageRoute[] {
  const { db, wakeups } = services;

  async function show(visit: Visit, visitor: Visitor): Promise<void> {
    const user_id = visitor.userId;
    const signIns = await listSignIns(db, { user_id, cursor: visit.query('sign_ins') || undefined });
    const consents = await listConsents(db, { user_id, cursor: visit.query('consents') || undefined });
    visit.show({
      title: 'Your account',
      lead: html`Signed in as <strong>${visitor.name}</strong> (${visitor.role}).`,
      bar: html`<nav><a href="/password">Change password</a>${signOutButton(visit)}</nav>`,
      body: [
        success(NOTICES.get(visit.query('done'))),
        section(
          'Sign-ins',
          'Where your account is in use. Revoke any that you do not recognise.',
          signIns.rows.map((signIn) => signInRow(visit, visitor, signIn)),
          { sign_ins: signIns.next_cursor ?? undefined },
        ),
        section(
          'Applications',
          'Removing one signs you out of it on every device. Your licences stay.',
          consents.rows.map((consent) => consentRow(visit, consent)),
          { consents: consents.next_cursor ?? undefined },
        ),
      ],
    });
  }

  const revoking = (list: string, revoke: typeof revokeSignIn): PageRoute => ({
    path: `${ACCOUNT_PATH}/${list}/revoke`,
    post: signedIn(
      services,
      async (visit, { userId }) => {
        // One that is not found is gone already, which is what the visitor wanted.
        await db.transaction((tx) => revoke(tx, wakeups, visit.field('id'), userId));
        visit.redirect(href(ACCOUNT_PATH, { done: list }));
      },
      { returnTo: ACCOUNT_PATH },
    ),
  });

  return [
    { path: ACCOUNT_PATH, get: signedIn(services, show) },
    revoking('sign-ins', revokeSignIn),
    revoking('consents', revokeConsent),
  ];
}
