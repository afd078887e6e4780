/** A sign-in of each kind, and the steps of those that are under way. */
export async function makeAccounts({ t, release, url, admin, env, postOnce }, { client_id }) {
  const { approve, formBrowser, oauthClient, PASSWORD: password } = release;
  const user = { name: 'Zoë', password };
  const { user_id } = await postOnce(admin, '/admin/users', { ...user, role: 'member' });
  const named = await postOnce(admin, '/admin/tokens', { user_id, scopes: ['reservations'], name: 'CI' });

  const browser = formBrowser(url);
  const application = oauthClient(url, client_id);
  const first = await application.signIn(user, {}, browser);
  const tokens = await application.refresh(await application.refresh(first));

  const login = release.startCli(t, ['login', url], env);
  await approve((await login.printed(/http\S+user_code=\S+/))[0], user, browser);
  await login.exited;

  const provider = await release.declareProvider(t, { url, admin }, { role: 'member' });
  provider.people['staff-7'] = { preferred_username: 'staffer' };
  const linkedBrowser = formBrowser(url);
  await provider.signIn('staff-7', linkedBrowser);
  const [link] = (await admin.get('/admin/links')).links;

  const invited = await admin.post('/admin/users', { name: 'invited', role: 'customer' });
  const passwordLink = await admin.post(`/admin/users/${invited.user_id}/password-link`);
  const deviceCode = await oauthClient(url, 'leasehold-cli').post('/oauth/device', { scope: 'reservations' });
  await (await formBrowser(url).open('/sign-in')).submit({ name: 'invited', password: 'a wrong guess' });

  return {
    user: { ...user, user_id },
    namedToken: named.access_token,
    cookies: [...browser.cookies],
    application: { client_id, tokens, retiredTokens: first },
    provider: {
      issuer: provider.issuer,
      subject: 'staff-7',
      user_id: link.user_id,
      cookies: [...linkedBrowser.cookies],
    },
    passwordLink: passwordLink.url,
    deviceCode,
    jwks: await (await fetch((await (await fetch(`${url}/.well-known/openid-configuration`)).json()).jwks_uri)).json(),
  };
}
