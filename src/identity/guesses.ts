/** Counts wrong passwords and wrong activation codes for each source. The count is in PostgreSQL, so all servers share it. */
import ipaddr from 'ipaddr.js';
import { type Refusal, refuse } from '../basics/refusals.ts';
import { queryOne, type Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';

export const MAX_WRONG_GUESSES = 20;
const GUESS_WINDOW_SECONDS = 15 * 60;

interface GuessCount {
  readonly failures: number;
  readonly seconds: number;
}

const COUNT_FIELDS = 'failures, ceil(extract(epoch from resets_at - leasehold_now()))::int as seconds';

/** One household gets a whole IPv6 /64, so that is one source. */
function sourceOf(address: string): string {
  if (!ipaddr.isValid(address)) return 'unknown';
  const parsed = ipaddr.process(address);
  return parsed instanceof ipaddr.IPv6 ? parsed.parts.slice(0, 4).join(':') : parsed.toString();
}

function tooMany({ seconds }: GuessCount): Refusal {
  return refuse('rate_limited', { detail: 'Too many wrong guesses came from this address.' }, Math.max(seconds, 1));
}

/** Refuses every guess from a source that has used up its limit. Ask it last, just before honouring a right guess. */
export async function refuseIfLimited(sql: Sql, address: string): Promise<Refusal | undefined> {
  const [count] = await sql.query<GuessCount>(
    `select ${COUNT_FIELDS} from failed_guesses where source = $1 and resets_at > leasehold_now()`,
    [sourceOf(address)],
  );
  return count && count.failures >= MAX_WRONG_GUESSES ? tooMany(count) : undefined;
}

/** Counts a wrong guess. Past the limit it returns the refusal that hides whether the guess was wrong. */
export async function countWrongGuess(tx: Transaction, address: string): Promise<Refusal | undefined> {
  tx.commitsOnRefusal = true;
  const source = sourceOf(address);
  tx.send('delete from failed_guesses where source = $1 and resets_at <= leasehold_now()', [source]);
  const count = await queryOne<GuessCount>(
    tx,
    `insert into failed_guesses values ($1, 1, leasehold_now() + make_interval(secs => $2))
     on conflict (source) do update set failures = failed_guesses.failures + 1
     returning ${COUNT_FIELDS}`,
    [source, GUESS_WINDOW_SECONDS],
  );
  tx.send(`delete from failed_guesses where source in (
    select source from failed_guesses where resets_at <= (select leasehold_now())
    order by resets_at limit 2 for update skip locked)`);
  return count.failures > MAX_WRONG_GUESSES ? tooMany(count) : undefined;
}
