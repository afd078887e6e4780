import { subscribe } from 'node:diagnostics_channel';
import { Ajv } from 'ajv';
import { createLog } from '../../src/runtime/log.ts';
import { serve } from '../../src/server/serve.ts';
import { readSettings } from '../../src/settings/settings.ts';
import { apiAs } from './api.ts';
import { temporaryDirectory } from './cli.ts';
import { migratedDatabase } from './database.ts';

export const ADMIN_TOKEN = 'an-admin-token-for-tests-0123456789';

const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, code: { optimize: false } });
const validators = new Map();

const closed = (_key, schema) => (schema?.properties ? { ...schema, additionalProperties: false } : schema);

/**
 * Fails the test for an answer that the OpenAPI file does not describe, so every test also checks the docs. It sees the
 * answer before its unnamed fields are dropped, so that one which belongs there is not lost unnoticed.
 */
function checkAnswers(t, app) {
  app.addHook('preSerialization', async (request, reply, payload) => {
    const { schema, url } = request.routeOptions;
    if (!url?.startsWith('/api/v1/') || !schema?.response) return payload;
    // A repeat gets the answer that was stored, perhaps by an earlier release.
    if (request.headers['idempotency-key'] && !payload.error) return payload;
    const key = `${request.method} ${url} ${reply.statusCode}`;
    const response = schema.response[reply.statusCode] ?? false;
    if (!validators.has(key)) validators.set(key, ajv.compile(JSON.parse(JSON.stringify(response, closed))));
    const validate = validators.get(key);
    const listed = !payload.error || response['x-response-description']?.includes(`\`${payload.error}\`:`);
    if (!validate(payload) || !listed) t.fail(`${key} is not as documented`, { payload, errors: validate.errors });
    return payload;
  });
}

/** A server's log names the test that started it. */
const TEST = Symbol('test');
subscribe('fastify.initialization', ({ fastify }) => {
  if (fastify.log[TEST]) checkAnswers(fastify.log[TEST], fastify);
});

/** The real server, in this process. Pass another server's `database` to have two on one database. */
export async function startServer(t, { database = undefined, env = {}, workers = true } = {}) {
  database ??= await migratedDatabase(t);
  const logLines = [];
  const defaults = { PORT: '0', LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN, LEASEHOLD_DATA_DIR: temporaryDirectory(t) };
  const settings = readSettings({ ...defaults, DATABASE_URL: database.url, ...env });
  const log = Object.assign(createLog({ write: (line) => logLines.push(line) }), { [TEST]: t });
  const running = await serve(settings, log, { workers });
  let stopped;
  const stop = () => (stopped ??= running.stop());
  t.teardown(stop);
  return { ...running, stop, database, logLines, admin: apiAs(running.url, ADMIN_TOKEN) };
}
