import { apiAs } from '../../support/api.ts';
import { approve, formBrowser, oauthClient } from '../../support/form-browser.ts';
import { startProvider } from '../../support/provider.ts';
import { facts } from '../fixture.ts';

const { user, namedToken, cookies, application, provider, passwordLink, deviceCode, jwks } = facts.accounts;

export function useAccounts(t, { url, database, clock }) {
  const here = (address) => address.replace(facts.url, url);
  const userOf = async (token) => (await apiAs(url, token).get('/account')).user_id;
  const accountPage = (browser) => browser.open('/account');
  function browserWith(saved) {
    const browser = formBrowser(url);
    for (const [name, pair] of saved) browser.cookies.set(name, pair);
    return browser;
  }

  t.test('tokens, a password and a signed-in browser still work', async (t) => {
    t.same(await Promise.all([namedToken, application.tokens.access_token].map(userOf)), [user.user_id, user.user_id]);
    t.match(await accountPage(browserWith(cookies)), { url: { pathname: '/account' }, text: user.name });
    t.match(await (await accountPage(formBrowser(url))).submit(user), { url: { pathname: '/account' } });
  });

  t.test('a refresh token works, under the same signing key, and a retired one ends the sign-in', async (t) => {
    const client = oauthClient(url, application.client_id);
    const fresh = await client.refresh(application.tokens);
    t.equal(await userOf(fresh.access_token), user.user_id);
    const { jwks_uri } = await (await fetch(`${url}/.well-known/openid-configuration`)).json();
    t.strictSame((await (await fetch(jwks_uri)).json()).keys[0], jwks.keys[0]);
    await clock.advance(30);
    t.has(await client.refresh(application.retiredTokens), { error: 'invalid_grant' });
    t.has(await client.refresh(fresh), { error: 'invalid_grant' });
  });

  t.test('a password link and a device code that were handed out can be finished', async (t) => {
    const invited = { name: 'invited', password: 'a password of my own' };
    await (await formBrowser(url).open(here(passwordLink))).submit({ ...invited, repeated: invited.password });
    t.match(await (await accountPage(formBrowser(url))).submit(invited), { url: { pathname: '/account' } });

    await approve(here(deviceCode.verification_uri_complete), user, browserWith(cookies));
    const grant = { grant_type: 'urn:ietf:params:oauth:grant-type:device_code', device_code: deviceCode.device_code };
    const { access_token } = await oauthClient(url, 'leasehold-cli').post('/oauth/token', grant);
    t.equal(await userOf(access_token), user.user_id);
  });

  t.test('a person at a provider is still signed in, and signs in again as the same user', async (t) => {
    t.match(await accountPage(browserWith(provider.cookies)), { url: { pathname: '/account' }, text: 'staffer' });
    const { declaration, signIn } = await startProvider(t, url);
    // The provider has a new port, and no call changes an issuer.
    for (const table of ['providers', 'provider_links']) {
      await database.sql(`update ${table} set issuer = $1`, [declaration.issuer]);
    }
    t.match(await signIn(provider.subject), { url: { pathname: '/account' }, text: 'staffer' });
  });
}
