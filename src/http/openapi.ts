import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import type { FastifyInstance, FastifySchema } from 'fastify';
import Type, { type TSchema } from 'typebox';
import { VERSION } from '../basics/package.ts';
import { REFUSALS, type RefusalCode } from '../basics/refusals.ts';
import type { Description } from './operation.ts';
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

function refusalSchema(status: number, codes: RefusalCode[]): TSchema {
  const text = Type.Optional(Type.String());
  const time = Type.Optional(Time);
  return Type.Object(
    {
      code: Type.Literal(status * 100),
      message: Type.Enum(codes),
      error: Type.Enum(codes),
      ...{ detail: text, fix: text, reason: text, server_time: time, retry_after: time },
    },
    { description: codes.map((code) => `\`${code}\`: ${REFUSALS[code][1]}`).join('\n\n') },
  );
}

export function describeScopes({ scopes, orScope }: Description): string {
  const all = scopes.map((scope) => `\`${scope}\``).join(' and ') || 'any token';
  return orScope ? `${all} or \`${orScope}\`` : all;
}

export function routeSchema(operation: Description): FastifySchema {
  const { path, summary, body, query, answer, refusals = [] } = operation;
  const codes = [...new Set([...COMMON_REFUSALS, ...refusals])];
  const statusOf = (code: RefusalCode): number => REFUSALS[code][0];
  const params = [...path.matchAll(/:(\w+)/g)].map(([, name]) => [name, Id]);
  return {
    summary,
    description: `Scopes: ${describeScopes(operation)}.`,
    tags: [path.split('/')[1] ?? ''],
    security: [{ bearer: [] }],
    ...(body && { body }),
    ...(operation.takesFile && { consumes: ['application/yaml', 'application/json'] }),
    ...(query && { querystring: query }),
    ...(params.length > 0 && { params: Type.Object(Object.fromEntries(params)) }),
    response: {
      200: Type.Object(
        { code: Type.Literal(0), message: Type.Literal('success'), data: answer },
        { description: 'Success' },
      ),
      ...Object.fromEntries(
        [...new Set(codes.map(statusOf))].map((status) => [
          status,
          refusalSchema(
            status,
            codes.filter((code) => statusOf(code) === status),
          ),
        ]),
      ),
    },
  };
}

/** Describes every route with a summary that is added after this call. */
export async function serveApiDocs(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Leasehold', version: VERSION },
      components: { securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } } },
    },
    transform: ({ schema, url }) => ({ schema: { ...schema, hide: !schema?.summary }, url }),
  });
  await app.register(swaggerUi, { routePrefix: '/docs', staticCSP: true, theme: { title: 'Leasehold API' } });
  app.get('/openapi.json', async () => app.swagger());
}
