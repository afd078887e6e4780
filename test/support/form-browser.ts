/** Signs in over plain HTTP, for tests that need no real browser. It shares no code with the product's client. */
import { createHash, randomBytes } from 'node:crypto';

export const PASSWORD = 'correct horse battery';
export const REDIRECT_URI = 'http://127.0.0.1/callback';
export const USUAL_SCOPE = 'openid profile offline_access license:read license:activate';

const unescapeHtml = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** Keeps cookies and follows redirects within one server. A redirect that leaves it is given as `leftFor`. */
export function formBrowser(origin, headers = {}) {
  const cookies = new Map();

  async function open(address, form?, moreHeaders = {}) {
    const url = new URL(address, origin);
    const response = await fetch(url, {
      method: form ? 'POST' : 'GET',
      body: form && new URLSearchParams(form),
      redirect: 'manual',
      headers: { accept: 'text/html', cookie: [...cookies.values()].join('; '), ...headers, ...moreHeaders },
    });
    for (const [pair] of response.headers.getSetCookie().map((line) => line.split(';')))
      cookies.set(pair.split('=')[0], pair);
    const text = await response.text();
    const next = response.headers.has('location') ? new URL(response.headers.get('location'), url) : undefined;
    if (next?.origin === url.origin) return open(next);

    /** Posts the first form whose markup holds `containing`. */
    function submit(fields = {}, containing = '', extraHeaders = {}) {
      const markup = text.match(/<form method="post".*?<\/form>/gs)?.find((each) => each.includes(containing));
      if (!markup) throw new Error(`${url} has no such form:\n${text}`);
      const hidden = [...markup.matchAll(/type="hidden" name="(.*?)" value="(.*?)"/g)].map((match) => match.slice(1));
      const action = unescapeHtml(/action="(.*?)"/.exec(markup)[1]);
      return open(action, { ...Object.fromEntries(hidden), ...fields }, extraHeaders);
    }
    return { url, status: response.status, headers: response.headers, text, leftFor: next, submit };
  }

  return { open, cookies };
}

/** Signs in if asked to, and allows. Resolves to the last page, whose `leftFor` is the redirect, not yet followed. */
export async function approve(url, { name, password = PASSWORD }, browser = formBrowser(new URL(url).origin)) {
  let page = await browser.open(url);
  if (page.url.pathname === '/sign-in') page = await page.submit({ name, password });
  return page.submit({ decision: 'allow' });
}

/** A public OAuth client. */
export function oauthClient(url, client_id) {
  async function post(path, fields) {
    const response = await fetch(url + path, { method: 'POST', body: new URLSearchParams({ client_id, ...fields }) });
    return { ...JSON.parse((await response.text()) || '{}'), status: response.status };
  }

  /** A parameter that is given as undefined is left out. */
  function request(changes = {}) {
    const code_verifier = randomBytes(32).toString('base64url');
    const params = {
      client_id,
      response_type: 'code',
      redirect_uri: REDIRECT_URI,
      scope: USUAL_SCOPE,
      code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
      code_challenge_method: 'S256',
      ...changes,
    };
    const { redirect_uri } = params;
    return {
      url: `${url}/oauth/authorize?${new URLSearchParams(Object.entries(params).filter(([, value]) => value))}`,
      exchange: ({ leftFor }, more = {}) => {
        const code = leftFor.searchParams.get('code');
        return post('/oauth/token', { grant_type: 'authorization_code', code, code_verifier, redirect_uri, ...more });
      },
    };
  }

  return {
    post,
    request,
    refresh: ({ refresh_token }) => post('/oauth/token', { grant_type: 'refresh_token', refresh_token }),
    async signIn(user, changes?, browser?) {
      const started = request(changes);
      return started.exchange(await approve(started.url, user, browser));
    },
  };
}
