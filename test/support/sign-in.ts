import { apiAs } from './api.ts';
import { approve, oauthClient, REDIRECT_URI } from './form-browser.ts';
import { givePassword } from './passwords.ts';
import { startServer } from './server.ts';

/** Signs in as `leasehold login` does, and resolves to the API as that user. */
export async function signInAsCli(url, user, scope, browser?) {
  const { post } = oauthClient(url, 'leasehold-cli');
  const { device_code, verification_uri_complete } = await post('/oauth/device', { scope });
  await approve(verification_uri_complete, user, browser);
  const grant_type = 'urn:ietf:params:oauth:grant-type:device_code';
  return apiAs(url, (await post('/oauth/token', { grant_type, device_code })).access_token);
}

/** A server with one application, and one user who has a password. */
export async function serverWithUser(t, { role = 'customer', allow_signup = false, ...options } = {}) {
  const server = await startServer(t, options);
  const { url, admin } = server;
  const fields = { name: 'Sketchpad', redirect_uris: [REDIRECT_URI], allow_signup };
  const application = await admin.post('/admin/applications', fields);
  const user = await admin.post('/admin/users', { name: 'designer', role });
  return {
    ...server,
    application,
    user: await givePassword(server.database, user),
    client: oauthClient(url, application.client_id),
    /** Whether the API takes an access token. */
    works: async ({ access_token }) => (await apiAs(url, access_token).send('GET', '/account')).status === 200,
  };
}
