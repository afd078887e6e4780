import { type Html, html } from '../../http/pages/html.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { OAuthScope } from '../oauth/approval.ts';

const MEANINGS: Readonly<Record<OAuthScope, string>> = {
  openid: 'Know which account is yours',
  profile: 'See your name',
  offline_access: 'Keep you signed in',
  'license:read': 'See your licences and devices',
  'license:activate': 'Activate licences and use their seats',
  reservations: 'Reserve lab equipment and run jobs',
  locks: 'Take and watch your locks',
  'fence:check': 'Check who holds a lease',
  orders: 'Place and change orders',
  support: 'Read licences, and help customers who are locked out',
  admin: 'Administer this server',
};

/** Lists what is asked for, and lets the visitor allow it or not. */
export function decisionForm(visit: Visit, scopes: readonly OAuthScope[]): Html {
  return visit.form(html`
    <ul class="checks">${scopes.map((scope) => html`<li>${MEANINGS[scope]}</li>`)}</ul>
    <div class="actions">
      <button class="secondary" name="decision" value="deny">Cancel</button>
      <button name="decision" value="allow">Allow</button>
    </div>`);
}

export const isAllowed = (visit: Visit): boolean => visit.field('decision') === 'allow';
