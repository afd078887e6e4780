/** Set FUZZ_SEED and FUZZ_RUNS for another or a longer run. */
import fc from 'fast-check';
import t from 'tap';
import { INVENTORY } from '../../beds/bed-lab.ts';
import { fillPath, hasBody, isApi } from '../../guards/site.ts';
import { awkwardText, damaged, encode, formEncode, fromSchema, mostly, withoutWaiting } from '../../guards/values.ts';
import { openWorld } from '../../guards/world.ts';
import { eventFor, sign } from '../../subscriptions/feeds.ts';
import { USUAL_SCOPE } from '../../support/form-browser.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 12);
const FORM = 'application/x-www-form-urlencoded';

const HEADERS = {
  'content-type': [
    'text/plain',
    'application/json; charset=utf-16',
    'multipart/form-data',
    FORM,
    `${FORM}; charset=x`,
    ';',
  ],
  'content-encoding': ['gzip'],
  authorization: ['Bearer', 'Bearer a b', 'Basic %%%', 'Basic AAA6AA=='],
  cookie: ['=', 'leasehold_sign_in=%00', 'leasehold_form=%', '_interaction=%00; _interaction.sig=a'],
  'idempotency-key': ['once', 'é'.repeat(3000)],
  'x-forwarded-for': ['', 'unknown', '192.0.2.1:80', '2001:db8::1%eth0', ',,', 'x'.repeat(3000)],
  'user-agent': ['ÿ'.repeat(3000)],
  'x-subscription-event': ['%', 'bnVsbA'],
  accept: ['text/html', ';q='],
  origin: ['null'],
  range: ['bytes=9-1', 'bytes=99999999-'],
};
const oddHeader = fc.constantFrom(
  ...Object.entries(HEADERS).flatMap(([name, all]) => all.map((value) => ({ [name]: value }))),
);

const brokenBody = (text) =>
  fc.oneof(
    fc.nat(text.length).map((length) => text.slice(0, Math.min(length, text.length - 1))),
    fc.constantFrom(
      'null',
      '[]',
      '"a"',
      '{"__proto__":{}}',
      '['.repeat(20_000) + ']'.repeat(20_000),
      'a=%',
      'a: &a [*a]',
    ),
    fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes)),
  );
const sometimesDamaged = (arbitrary) => arbitrary.chain((value) => mostly(fc.constant(value), damaged(value), 3));

/** The fields of routes that have no schema. Those given here are mostly sent as they are. */
function oauthFields(known) {
  const text = (name) => mostly(fc.constantFrom(...known(name)), awkwardText, 9);
  const optional = [
    'state',
    'nonce',
    'prompt',
    'max_age',
    'claims',
    'login_hint',
    'id_token_hint',
    'response_mode',
    'request',
  ];
  const fields = fc.record({
    ...Object.fromEntries(['client_id', 'redirect_uri', 'refresh_token', 'token'].map((name) => [name, text(name)])),
    ...Object.fromEntries(['code', 'code_verifier', 'device_code'].map((name) => [name, awkwardText])),
    grant_type: fc.constantFrom('authorization_code', 'refresh_token', 'urn:ietf:params:oauth:grant-type:device_code'),
    ...{ response_type: fc.constant('code'), scope: fc.constant(USUAL_SCOPE) },
    ...{ code_challenge: fc.constant('c'.repeat(43)), code_challenge_method: fc.constant('S256') },
  });
  const more = fc.dictionary(fc.constantFrom(...optional), awkwardText, { maxKeys: 1 });
  return fc.tuple(fields, more).map((parts) => Object.assign({}, ...parts));
}

/** What the forms on a page would send, with real or awkward text where a person types. */
function formFields(markup, known) {
  const forms = (markup.match(/<form.*?<\/form>/gs) ?? []).map((form) => {
    const fields = [...form.matchAll(/<(?:input|select|textarea|button)\b[^>]*? name="(.+?)"[^>]*>/g)].map(
      ([tag, name]) => {
        const shown = / value="([^"]+)"/.exec(tag)?.[1];
        const usual = shown && !URL.canParse(shown) ? [shown] : [...known(name), '1'];
        return [name, mostly(fc.constantFrom(...usual), awkwardText, tag.includes('"hidden"') ? 20 : 2)];
      },
    );
    return fc.record(Object.fromEntries(fields));
  });
  const linked = fc.constantFrom('cursor', 'q', 'return_to', 'client_id', 'user_code', 'token', 'status', 'done');
  return mostly(fc.oneof(fc.constant({}), ...forms), fc.dictionary(linked, awkwardText, { minKeys: 1, maxKeys: 2 }), 2);
}

function requestsFor(route, { known }, markup) {
  const { method, url, schema = {} } = route;
  const realIds = (name, before) => {
    if (name === 'key') return known('feed_key');
    return known(name === 'id' ? `${before.replace(/s$/, '').replace('-', '_')}_id` : name);
  };
  const segments = [];
  fillPath(url, (name, before) => {
    const real = realIds(name, before).map(encode);
    const odd = mostly(
      awkwardText.map((text) => encode(text).slice(0, 4000)),
      fc.constant('%zz'),
    );
    return segments.push(real.length > 0 ? mostly(fc.constantFrom(...real), odd, 2) : odd);
  });
  const path = fc.tuple(...segments).map((values) => fillPath(url, () => values.shift()));
  if (!markup && markup !== '') return path;

  const described = (part) =>
    sometimesDamaged(fromSchema(part ?? { properties: {} }, known)).map((value) => withoutWaiting(part, value));
  const fields = sometimesDamaged(
    url.startsWith('/oauth/') && !markup.includes('<form') ? oauthFields(known) : formFields(markup, known),
  );
  const events = fc.constant({ events: [eventFor(known('feed_key')[0])] }).chain(damaged);
  const file = fc
    .tuple(fc.nat(INVENTORY.length), awkwardText)
    .map(([at, text]) => INVENTORY.slice(0, at) + text + INVENTORY.slice(at));
  const sendsJson = isApi(route) || url.startsWith('/internal/');
  const body = schema.consumes
    ? file
    : sendsJson
      ? (isApi(route) ? described(schema.body) : events).map((value) => JSON.stringify(value))
      : fields.map(formEncode);
  const query = isApi(route) ? described(schema.querystring) : hasBody(route) ? fc.constant({}) : fields;
  return fc.record({
    method: fc.constant(method),
    path: fc.tuple(path, query).map(([start, value]) => `${start}?${formEncode(value)}`.slice(0, 12_000)),
    headers: mostly(fc.constant({}), oddHeader).map((odd) => ({
      ...(hasBody(route) && { 'content-type': sendsJson ? 'application/json' : FORM }),
      ...odd,
    })),
    body: hasBody(route)
      ? body.chain((text) => mostly(fc.constant(text), brokenBody(text), 6))
      : fc.constant(undefined),
  });
}

/** What reads comes first and what deletes comes last, so that most requests meet things that still exist. */
const lateness = ({ method, url }) =>
  method === 'GET' ? 0 : 1 + 2 * ['PATCH', 'DELETE'].includes(method) + /admin|console|release|revoke/.test(url);

t.test('no request to any route gets a 5xx, or no answer', async (t) => {
  const world = await openWorld(t);
  const routes = world.routes.filter(({ method }) => method !== 'HEAD').sort((a, b) => lateness(a) - lateness(b));
  const served = new Set();
  let sent = 0;

  for (const [index, route] of routes.entries()) {
    const { cookie } = isApi(route) ? { cookie: '' } : await world.browser(world.user.user_id);
    const credentials = route.url.startsWith('/oauth/')
      ? { cookie }
      : { cookie, authorization: `Bearer ${world.user.token}` };
    const sample = (markup, numRuns) =>
      fc.sample(requestsFor(route, world, markup), { seed: SEED * 1000 + index, numRuns });
    const pages = isApi(route)
      ? []
      : sample(undefined, 3).map((path) => world.send({ method: 'GET', path, headers: credentials }));
    const markup = (await Promise.all(pages))
      .filter(({ headers }) => /html/.test(headers['content-type']))
      .map(({ text }) => text);

    const faults = [];
    for (const request of sample(markup.join(''), RUNS)) {
      // An address for each request keeps the limit on wrong guesses out of the way.
      const address = { 'x-forwarded-for': `2001:db8:${(++sent % 65_536).toString(16)}::1` };
      const signature = route.url.startsWith('/internal/') && sign(request.body ?? '');
      const headers = { ...credentials, ...address, ...signature, ...request.headers };
      const { status, text } = await world.send({ ...request, headers }).catch((error) => ({ text: error.message }));
      if (status < 400) served.add(route);
      if (status === 200 && isApi(route)) world.remember(JSON.parse(text).data);
      if (!(status < 500))
        faults.push(
          `${status ?? text} ${JSON.stringify(request).slice(0, 500)} ${world.logLines.at(-1)?.slice(0, 500)}`,
        );
    }
    t.same(faults, [], route.name);
    // A required second factor would keep the later requests from their pages.
    await world.database.sql('delete from sign_in_policy');
  }
  t.ok(served.size > routes.length / 2, `${served.size} of ${routes.length} routes also served a request`);
});
