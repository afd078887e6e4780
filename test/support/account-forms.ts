/**
 * The forms outside the console, in the order in which one browser sends them.
 *
 * In a row, `open` gives the address of the page, if that is not the `route` that takes the form. Afterwards the browser
 * must show the `title`, or be at an address that matches `leadsTo`, and the number of `mails` must have been sent.
 */
import { CLI_CLIENT_ID } from '../../src/identity/oauth/protocol.ts';
import { codeAt, keyOn } from './authenticator.ts';
import { oauthClient, PASSWORD } from './form-browser.ts';

const chosen = (password) => ({ password, repeated: password });
const email = (name) => ({ email: `${name}@example.com` });
const mailed = ({ link }) => link;
const nextCode = async ({ key, clock }) => ({ code: codeAt(key, await clock.advance(30)) });
const ACCOUNT = 'Your account';
const CHECK_MAIL = { title: 'Check your mail', mails: 1 };
const signOut = { route: '/sign-out', title: 'Sign in' };

export const ACCOUNT_FORMS = [
  {
    route: '/sign-up',
    open: ({ withoutMail, shop }) => `${withoutMail.url}/sign-up?client_id=${shop.client_id}`,
    fields: { name: 'newcomer', ...chosen(PASSWORD) },
    title: ACCOUNT,
  },
  { route: '/password', fields: { current: PASSWORD, ...chosen('another good password') }, title: ACCOUNT },
  { route: '/email', fields: email('newcomer'), ...CHECK_MAIL },
  { route: '/email/verify', open: mailed, title: ACCOUNT },
  { route: '/lost-codes', fields: email('buyer'), ...CHECK_MAIL },
  { route: '/forgot-password', fields: email('newcomer'), ...CHECK_MAIL },
  { route: '/password', open: mailed, fields: chosen(PASSWORD), title: ACCOUNT },
  {
    route: '/sign-up',
    open: ({ shop }) => `/sign-up?client_id=${shop.client_id}`,
    fields: email('new'),
    ...CHECK_MAIL,
  },
  { route: '/sign-up/finish', open: mailed, fields: chosen(PASSWORD), title: ACCOUNT },
  {
    route: '/join',
    async open({ admin, shop: { product_id } }) {
      const { pool_id } = await admin.post('/admin/pools', { product_id, name: 'Studio', seats: 1 });
      return (await admin.post(`/auth/pools/${pool_id}/invitations`, {})).url;
    },
    title: ACCOUNT,
  },
  {
    route: '/second-factor/new',
    async fields(world) {
      world.key = keyOn({ text: await world.tab.content() });
      return nextCode(world);
    },
    title: 'Your recovery codes',
  },
  { route: '/second-factor', fields: nextCode, title: 'Your recovery codes' },
  signOut,
  { route: '/sign-in', fields: { name: 'new@example.com', password: PASSWORD }, title: 'Enter your code' },
  { route: '/second-step', fields: nextCode, title: ACCOUNT },
  {
    route: '/device',
    async open({ url }) {
      const body = new URLSearchParams({ client_id: CLI_CLIENT_ID, scope: 'offline_access' });
      return (await (await fetch(`${url}/oauth/device`, { method: 'POST', body })).json()).verification_uri_complete;
    },
    title: 'You are signed in',
  },
  {
    route: '/oauth/consent/:uid',
    open: ({ url, shop }) => oauthClient(url, shop.client_id).request({ redirect_uri: `${url}/callback` }).url,
    leadsTo: /\/callback\?code=/,
  },
  { route: '/linked-accounts/:provider', open: () => '/linked-accounts', leadsTo: /\/interaction\// },
  {
    route: '/linked-accounts',
    async open({ tab }) {
      await tab.getByLabel('Staff number').fill('17');
      await tab.getByRole('button').click();
      await tab.getByText('Linked to').waitFor();
      return '/linked-accounts';
    },
    title: 'Linked accounts',
  },
  { route: '/sign-in/:provider', open: () => '/sign-in', postsTo: '/sign-in/acme', title: ACCOUNT },
];
