/** Turns the sign-in model's requests into redirects between real servers and real providers, and their pages into answers. */
import { formBrowser } from '../support/form-browser.ts';
import { declareProvider } from '../support/provider.ts';
import { NOBODY, PROVIDERS } from './sign-in-model.ts';

export const SUBJECTS = ['17', '18'];
/** What providers say of a person, by the name that it makes. The first is the name of a user who is there already. */
export const CLAIMS = {
  admin: { preferred_username: 'admin' },
  designer: { preferred_username: 'designer', email: 'studio@example.com', email_verified: true },
  'studio@example.com': { email: 'studio@example.com', email_verified: true },
};

const REFUSALS = {
  'not offered': /is not offered/,
  'no account': /No account here is linked/,
  disabled: /This account is disabled/,
  'signed out': /were signed out/,
  "another's": /is linked to another account/,
  'one only': /are linked to someone else/,
};

function refusalOn({ status, text }) {
  return Object.keys(REFUSALS).find((name) => REFUSALS[name].test(text)) ?? `a page with the status ${status}`;
}

async function formTokenOf(browser) {
  return /name="form_token" value="(.*?)"/.exec((await browser.open('/sign-in?fresh=1')).text)[1];
}

/** Resolves to a function that removes every account but the admin's, and gives `send(serverIndex, request)`. */
export async function signInMaker(t, servers) {
  const [{ admin }] = servers;
  const providers = {};
  for (const name of PROVIDERS) providers[name] = await declareProvider(t, servers[0], { name });
  const readUsers = async () => (await admin.get('/admin/users')).users.filter(({ name }) => name !== 'admin');
  const administer = async (server, ...request) => {
    const { status } = await servers[server].admin.send(...request);
    return { 200: 'ok', 404: 'not found' }[status] ?? status;
  };
  const setProvider = (server, { provider, changes }) =>
    administer(server, 'PATCH', `/admin/providers/${providers[provider].provider_id}`, changes);

  /** It leaves from one server, and comes back to the other. */
  async function travel(server, browser, path, { provider, subject }) {
    const form_token = await formTokenOf(browser);
    const left = await browser.open(`${servers[server].url}${path}/${provider}`, { form_token });
    if (!left.leftFor) return left.url.pathname === '/sign-in' ? 'signed out' : refusalOn(left);
    const { pathname, search } = await providers[provider].authenticate(left, subject);
    const back = await browser.open(servers[1 - server].url + pathname + search);
    return back.url.pathname === pathname ? refusalOn(back) : 'ok';
  }

  return async () => {
    for (const { user_id } of await readUsers()) await admin.delete(`/admin/users/${user_id}`);
    for (const [provider, changes] of Object.entries(NOBODY.providers)) await setProvider(0, { provider, changes });
    const browsers = {};
    const newBrowser = () => formBrowser(admin.url);
    let links = [];
    const providerOf = ({ issuer }) => PROVIDERS.find((name) => providers[name].issuer === issuer);
    const listed = ({ provider, subject }) =>
      links.find((link) => providerOf(link) === provider && link.subject === subject) ?? {};

    async function look() {
      ({ links } = await admin.get('/admin/links'));
      const visitors = await Promise.all(
        Object.entries(browsers).map(async ([key, browser]) => {
          return [key, /sign in as <strong>(.*?)</.exec((await browser.open('/linked-accounts')).text)?.[1]];
        }),
      );
      const lines = (await readUsers()).map(({ user_id, name, disabled }) => {
        const people = links
          .filter((link) => link.user_id === user_id)
          .map((link) => `${providerOf(link)} ${link.subject}`);
        const signedIn = visitors.filter(([, visitor]) => visitor === name).map(([key]) => key);
        return JSON.stringify([name.replace(/-\d{6}$/, ''), disabled, people.sort(), signedIn]);
      });
      return lines.sort();
    }

    const calls = {
      async arrive(server, request) {
        const browser = newBrowser();
        const answer = await travel(server, browser, '/sign-in', request);
        if (answer === 'ok') browsers[request.browser] = browser;
        return answer;
      },
      link: (server, request) => travel(server, browsers[request.browser] ?? newBrowser(), '/linked-accounts', request),
      unlink: (server, request) => administer(server, 'DELETE', `/admin/links/${listed(request).link_id}`),
      setUser: (server, { disabled, ...person }) =>
        administer(server, 'PATCH', `/admin/users/${listed(person).user_id}`, { disabled }),
      setProvider,
      rename(_server, { name }) {
        for (const { people } of Object.values(providers))
          for (const subject of SUBJECTS) people[subject] = CLAIMS[name];
        return 'ok';
      },
      look,
    };
    return async (server, request) => ({ request, answer: await calls[request.kind](server, request) });
  };
}
