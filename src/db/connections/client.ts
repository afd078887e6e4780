import pg from 'pg';
import { SESSION_SETTINGS } from './session.ts';

const NO_TIME_LIMITS = `
  select set_config(name, '0', false) from pg_settings
  where name in ('statement_timeout', 'transaction_timeout', 'idle_session_timeout')`;

/** A connection of its own, free of the time limits that serving needs. */
export async function withClient<Result>(url: string, work: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const client = new pg.Client({ connectionString: url, connectionTimeoutMillis: 10_000 });
  client.on('error', () => {});
  await client.connect().catch((error) => {
    throw new Error(`The database could not be reached (${error.message || error.code}). Check DATABASE_URL.`);
  });
  try {
    await client.query(SESSION_SETTINGS + NO_TIME_LIMITS);
    return await work(client);
  } finally {
    await client.end();
  }
}
