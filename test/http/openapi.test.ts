import { validate } from '@readme/openapi-parser';
import t from 'tap';
import * as SHARED from '../../src/api/shared-schemas.ts';
import { startServer } from '../support/server.ts';

const { url, app } = await startServer(t, { env: { LEASEHOLD_PUBLIC_URL: 'https://leases.example.com' } });
const text = await (await fetch(`${url}/openapi.json`)).text();
const { paths, servers, components } = JSON.parse(text);
const operations = Object.entries(paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
);
const namesOf = (some) => some.map(({ method, path }) => `${method} ${path}`);
const headersOf = ({ parameters = [] }) => parameters.filter((each) => each.in === 'header').map(({ name }) => name);

/** The schema of every property that has one of these names. */
function propertiesNamed(...names) {
  const found = [];
  JSON.parse(text, (key, value) => {
    if (key === 'properties') found.push(...names.flatMap((name) => value[name] ?? []));
    return value;
  });
  return found;
}

t.test('the file is valid OpenAPI, and names its server', async (t) => {
  t.has(await validate(JSON.parse(text)), { valid: true, warnings: { length: 0 } });
  t.same(servers, [{ url: 'https://leases.example.com' }]);
});

t.test('it has every operation, and the routes of the feed and the gateways', async (t) => {
  t.same(
    namesOf(operations).sort(),
    [
      ...app.operations.map(({ method, path }) => `${method.toLowerCase()} /api/v1${path.replace(/:(\w+)/g, '{$1}')}`),
      'get /sub/{client}/{key}',
      'post /internal/subscription-events',
      'get /internal/subscription-snapshot',
    ].sort(),
  );
  t.same(Object.keys(paths['/sub/{client}/{key}'].get.responses[200].content), ['text/plain']);
  for (const each of operations.filter(({ path }) => path.startsWith('/internal/'))) {
    t.same(headersOf(each), ['x-subscription-timestamp', 'x-subscription-signature']);
  }
});

t.test('each operation has an id of its own, which a program can use as a name', async (t) => {
  const ids = new Set(
    operations.map(({ operationId }) => operationId).filter((id) => /^[a-z]+[A-Z][A-Za-z]+$/.test(id)),
  );
  t.equal(ids.size, operations.length);
  t.equal(paths['/api/v1/admin/users/{id}/password-link'].post.operationId, 'postAdminUsersByIdPasswordLink');
});

t.test('a shared schema is written once, and referred to', async (t) => {
  t.same(Object.keys(components.schemas), [...Object.keys(SHARED), 'Refusal']);
  for (const [name, schema] of Object.entries(components.schemas)) {
    t.equal(text.split(JSON.stringify(schema)).length, 2, `${name} is written once`);
    t.ok(text.includes(`"#/components/schemas/${name}"`), `${name} is used`);
  }
  t.match(paths['/api/v1/auth/leases/acquire'].post.responses[409], {
    description: 'lease_conflict',
    content: { 'application/json': { schema: { $ref: '#/components/schemas/Refusal' } } },
  });
});

t.test('a call that changes something takes Idempotency-Key, and a 429 or a 503 has Retry-After', async (t) => {
  const changing = operations.filter(({ method, path }) => method !== 'get' && path.startsWith('/api/'));
  t.same(namesOf(operations.filter((each) => headersOf(each).includes('Idempotency-Key'))), namesOf(changing));
  t.same(namesOf(operations.filter(({ responses }) => !responses[503].headers['Retry-After'])), []);
  t.match(paths['/api/v1/authorizations/activate'].post.responses[429].headers, {
    'Retry-After': { schema: { type: 'integer' } },
  });
});

t.test('a file has its own media type', async (t) => {
  t.same(Object.keys(paths['/api/v1/admin/codes/import'].post.requestBody.content), ['text/csv']);
  t.same(Object.keys(paths['/api/v1/admin/inventory'].put.requestBody.content), ['application/yaml']);
});

t.test('fencing tokens and times in milliseconds are int64', async (t) => {
  const formats = propertiesNamed('generation', 'occurredAt').map((schema) => (schema.anyOf?.[0] ?? schema).format);
  t.same([...new Set(formats)], ['int64']);
});

t.test('the docs page is served, and calls the address that it was opened at', async (t) => {
  t.match(await (await fetch(`${url}/docs`)).text(), '<title>Leasehold API</title>');
  t.notOk((await (await fetch(`${url}/docs/json`)).json()).servers);
});
