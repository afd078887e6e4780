import { Ajv } from 'ajv';
import fc from 'fast-check';
import t from 'tap';
import { findUnstorable } from '../../../src/http/validation.ts';
import { ROLE_SCOPES, ROLES } from '../../../src/identity/roles.ts';
import { ACCESS, BODIES, EVERYONE, whoMayCall } from '../../guards/access-table.ts';
import { fillPath, hasBody, isApi, openSite } from '../../guards/site.ts';
import { formEncode, fromSchema, withoutWaiting } from '../../guards/values.ts';
import { newUser } from '../../support/api.ts';
import { openShop } from '../../support/licensing.ts';

const ajv = new Ajv({ strict: false, validateFormats: false });

/** A request is validated before its token is read, so only a valid one shows the guard. */
function validExample(schema) {
  if (!schema) return undefined;
  const validate = ajv.compile(schema);
  const examples = fc.sample(fromSchema(schema), { seed: 1, numRuns: 100 });
  const short = (value) => JSON.stringify(value).length < 1000;
  return withoutWaiting(
    schema,
    examples.find((value) => short(value) && !findUnstorable(value) && validate(value)),
  );
}

function isShutOut({ status, headers }, route) {
  if (status === 404 && route.url.startsWith('/sub/')) return true;
  return status === 401 || status === 403 || /^\/sign-in\?return_to/.test(headers.location);
}

t.test('every route lets in exactly those whom the table names', async (t) => {
  const site = await openSite(t);
  const { application_id } = await openShop(site.admin);
  const users = { shop: { token: (await newUser(site.admin, 'shop', 'admin', ['orders'])).token } };
  for (const role of ROLES)
    users[role] = await newUser(site.admin, `a ${role}`, role, ROLE_SCOPES[role], application_id);

  async function call(route, caller, { body, query }) {
    const { token, user_id } = caller === 'forger' ? { token: 'made-up' } : (users[caller] ?? {});
    // Each page gets a new sign-in, because some end it.
    const { cookie, form_token } = await site.browser(isApi(route) ? undefined : user_id);
    const type = isApi(route) ? 'application/json' : 'application/x-www-form-urlencoded';
    const content = isApi(route)
      ? JSON.stringify(BODIES[route.name]?.(caller) ?? body ?? {})
      : formEncode({ form_token });
    // OAuth's public endpoints take any Authorization header for a client's secret.
    const sendsToken = token && (!route.url.startsWith('/oauth/') || route.url === '/oauth/userinfo');
    const answer = await site.send({
      method: route.method,
      path: `${fillPath(route.url, () => 'none')}?${formEncode(query)}`,
      headers: {
        cookie,
        ...(sendsToken && { authorization: `Bearer ${token}` }),
        ...(hasBody(route) && { 'content-type': type }),
      },
      body: hasBody(route) ? content : undefined,
    });
    return answer.status >= 500 ? `${caller} (${answer.status})` : isShutOut(answer, route) ? [] : caller;
  }

  const unused = new Set(Object.keys(ACCESS));
  // Fastify answers HEAD with the handler of GET.
  for (const route of site.routes.filter(({ method }) => method !== 'HEAD')) {
    const { row, callers } = whoMayCall(route);
    unused.delete(row);
    const example = { body: validExample(route.schema?.body), query: validExample(route.schema?.querystring) };
    const admitted = (await Promise.all(EVERYONE.map((caller) => call(route, caller, example)))).flat();
    t.equal(admitted.join(), callers?.join() ?? 'a row in test/guards/access-table.ts', route.name);
  }
  t.same([...unused], [], 'no row is left over');
});
