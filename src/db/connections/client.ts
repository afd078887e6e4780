import pg from 'pg';
import { isPooled, requireSessionMode } from './poolers.ts';
import { SESSION_SETTINGS } from './session.ts';
import { driverConfig, urlsToTry } from './tls.ts';

const NO_TIME_LIMITS = `
  select set_config(name, '0', false) from pg_settings
  where name in ('statement_timeout', 'transaction_timeout', 'idle_session_timeout')`;

/** No TLS at all, no line for it in pg_hba.conf, or PgBouncer's word for either. A transient fault must not turn TLS off. */
function refusesTlsChoice({ code = '', message }: NodeJS.ErrnoException): boolean {
  return ['28000', '08P01'].includes(code) || message === 'The server does not support SSL connections';
}

async function connect(givenUrl: string): Promise<{ client: pg.Client; url: string }> {
  const reasons = new Set<string | undefined>();
  for (const url of urlsToTry(givenUrl)) {
    const client = new pg.Client({ ...driverConfig(url), connectionTimeoutMillis: 10_000 });
    client.on('error', () => {});
    const error = await client.connect().then(
      () => undefined,
      (error: NodeJS.ErrnoException) => error,
    );
    if (!error) return { client, url };
    await client.end();
    reasons.add(error.message || error.code);
    if (!refusesTlsChoice(error)) break;
  }
  throw new Error(`The database could not be reached (${[...reasons].join('; ')}). Check DATABASE_URL.`);
}

/** The URL with an `sslmode` that leaves no choice, for a process's pools. */
export async function settleTls(givenUrl: string): Promise<string> {
  if (urlsToTry(givenUrl).length === 1) return givenUrl;
  const { client, url } = await connect(givenUrl);
  await client.end();
  return url;
}

/** A connection of its own, free of the time limits that serving needs. */
export async function withClient<Result>(url: string, work: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const { client } = await connect(url);
  try {
    if (await isPooled(client)) {
      const { client: other } = await connect(url);
      await requireSessionMode(client, other).finally(() => other.end());
    }
    await client.query(SESSION_SETTINGS + NO_TIME_LIMITS);
    return await work(client);
  } finally {
    await client.end();
  }
}

export async function readMajorVersion(client: pg.ClientBase): Promise<number> {
  return (await client.query(`select current_setting('server_version_num')::int / 10000 as major`)).rows[0].major;
}
