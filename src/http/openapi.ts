import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance, FastifySchema, RouteShorthandOptions } from 'fastify';
import Type, { type TSchema } from 'typebox';
import { canonicalJson } from '../basics/json.ts';
import { VERSION } from '../basics/package.ts';
import { REFUSALS, type RefusalCode } from '../basics/refusals.ts';
import type { Operation } from './operation.ts';
import { Id, Time } from './schemas.ts';

/** What any operation may answer. */
export const COMMON_REFUSALS: readonly RefusalCode[] = [
  'invalid_request',
  'invalid_token',
  'insufficient_scope',
  'idempotency_conflict',
  'payload_too_large',
  'server_error',
  'overloaded',
];

const text = Type.Optional(Type.String());
const Refusal = Type.Object({
  code: Type.Integer({ description: 'The HTTP status times 100' }),
  message: Type.String(),
  error: Type.String({ description: 'A stable code to branch on' }),
  ...{ detail: text, fix: text, reason: text, server_time: Type.Optional(Time), retry_after: Type.Optional(Time) },
});

const RETRY_AFTER = { 'Retry-After': Type.Integer({ description: 'How many seconds to wait before trying again' }) };
const IDEMPOTENCY_KEY = Type.Object({
  'Idempotency-Key': Type.Optional(
    Type.String({ description: 'A repeat with the same key does not do the work again' }),
  ),
});

/** The responses by their status, each with the codes that it can have. */
export function refusalResponses(codes: readonly RefusalCode[]): Record<number, object> {
  const response = (status: number): object => ({
    ...Refusal,
    'x-response-description': [...new Set(codes)]
      .filter((code) => REFUSALS[code][0] === status)
      .map((code) => `\`${code}\`: ${REFUSALS[code][1]}`)
      .join('\n\n'),
    ...([429, 503].includes(status) && { headers: RETRY_AFTER }),
  });
  return Object.fromEntries(codes.map((code) => [REFUSALS[code][0], response(REFUSALS[code][0])]));
}

export function describeScopes({ scopes, orScope = [] }: Operation): string {
  const all = scopes.map((scope) => `\`${scope}\``).join(' and ') || 'any token';
  return [all, ...[orScope].flat().map((scope) => `\`${scope}\``)].join(' or ');
}

/** `GET /admin/users/:id` is `getAdminUsersById`. */
const operationIdOf = (route: string): string =>
  route
    .toLowerCase()
    .replaceAll(':', 'by-')
    .replace(/[\W_]+(\w)/g, (_, letter) => letter.toUpperCase());

export function routeSchema(operation: Operation): FastifySchema {
  const { route, path, summary, description, body, query, answer, fileType, refusals = [] } = operation;
  const params = [...path.matchAll(/:(\w+)/g)].map(([, param]) => [param, Id]);
  return {
    operationId: operationIdOf(route),
    summary,
    description: `${description ?? ''} Scopes: ${describeScopes(operation)}.`.trim(),
    tags: [path.split('/')[1] ?? ''],
    security: [{ bearer: [] }],
    ...(body && { body }),
    ...(fileType && { consumes: [fileType] }),
    ...(query && { querystring: query }),
    ...(params.length > 0 && { params: Type.Object(Object.fromEntries(params)) }),
    response: {
      200: Type.Object(
        { code: Type.Integer({ const: 0 }), message: Type.Literal('success'), data: answer },
        { description: 'Success' },
      ),
      ...refusalResponses([...COMMON_REFUSALS, ...refusals]),
    },
  };
}

/** Options that put a route outside `/api/v1` into the OpenAPI file. Nothing is validated against the schema. */
export function documented(schema: FastifySchema): RouteShorthandOptions {
  return { config: { swaggerTransform: ({ url }) => ({ schema, url }) } };
}

/** Replaces each copy of a schema that is among the document's components with a reference to it. */
function withReferences<Document extends { components?: { schemas?: object } }>(document: Document): Document {
  const shared = Object.entries(document.components?.schemas ?? {});
  const names = new Map(shared.map(([name, schema]) => [canonicalJson(schema), name]));
  const refer = (key: string, value: { properties?: object; enum?: unknown } | null): unknown => {
    // TypeBox gives an enum no type, and some generators then make it an object.
    if (value?.enum) return { type: 'string', ...value };
    const name = value?.properties && names.get(canonicalJson(value));
    return name && name !== key ? { $ref: `#/components/schemas/${name}` } : value;
  };
  return JSON.parse(JSON.stringify(document, refer));
}

/** Describes every route with a summary that is added after this call. */
export async function serveApiDocs(
  app: FastifyInstance,
  publicUrl: () => string,
  schemas: Readonly<Record<string, TSchema>>,
): Promise<void> {
  const components = {
    securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
    schemas: { ...schemas, Refusal },
  } as const;
  await app.register(swagger, {
    openapi: { openapi: '3.1.0', info: { title: 'Leasehold', version: VERSION }, components },
    transform: ({ schema, url, route }) => ({
      // Only here, since Fastify would validate the headers of every request against a schema.
      schema: { ...schema, hide: !schema?.summary, ...(route.method !== 'GET' && { headers: IDEMPOTENCY_KEY }) },
      url,
    }),
    transformObject: (made) => ('openapiObject' in made ? withReferences(made.openapiObject) : made.swaggerObject),
  });
  // The page's own copy has no `servers`, so that it calls whichever address it was opened at.
  await app.register(swaggerUi, { routePrefix: '/docs', staticCSP: true, theme: { title: 'Leasehold API' } });
  app.get('/openapi.json', async () => ({ ...app.swagger(), servers: [{ url: publicUrl() }] }));
}
