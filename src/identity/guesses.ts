/**
 * Limits wrong guesses at passwords and codes. The counts are in PostgreSQL, so all servers share them.
 *
 * A guess counts for its guesser, and for the groups that the guesser is one of: everyone at an address, or everyone
 * who guesses at an account. A guess that is refused counts for nothing, so it takes many guessers to fill a group.
 */
import { type Refusal, refuse } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { networkOf } from '../http/source.ts';
import { readKnownSources } from './known-sources.ts';
import type { Browser } from './sign-ins.ts';

export const MAX_WRONG_GUESSES = 20;
/** From this many in a group, each of its guessers is stopped at their first. */
export const MANY_WRONG_IN_GROUP = 40;
export const MAX_WRONG_IN_GROUP = 100;
export const GUESS_WINDOW_SECONDS = 15 * 60;

/** The counts that a guess belongs to. Their names are hashed, since people type passwords into the field for a name. */
export interface Guess {
  readonly guessers: readonly string[];
  readonly groups: readonly string[];
  readonly windowSeconds?: number;
}

interface Count {
  readonly source: string;
  readonly failures: number;
  readonly seconds: number;
}

/** An end that lies further off than a whole window ($2) was set before the clock went back, and is over too. */
const IS_LIVE = "old.resets_at - leasehold_now() between '1 microsecond' and make_interval(secs => $2)";
const COUNT_FIELDS = 'source, failures, ceil(extract(epoch from resets_at - leasehold_now()))::int as seconds';

const windowOf = ({ windowSeconds = GUESS_WINDOW_SECONDS }: Guess): number => windowSeconds;
const countName = (...parts: string[]): string => hashSecret(JSON.stringify(parts));

/** `guesser` is a user's id or, before anyone has signed in, whatever tells the people at one address apart. */
export function codeGuess(address: string, guesser: string): Guess {
  return { guessers: [countName('codes by', guesser)], groups: [countName('codes from', networkOf(address))] };
}

/**
 * An account's owner is in no group when they come from a browser or an address where they have signed in before, so
 * strangers cannot lock them out. A name that no user has is counted like any other.
 */
export async function passwordGuess(sql: Sql, foldedName: string, browser: Browser): Promise<Guess> {
  const network = networkOf(browser.address);
  const known = await readKnownSources(sql, foldedName, browser);
  if (known.browser) return { guessers: [countName('own password', browser.id, foldedName)], groups: [] };
  return {
    guessers: [countName('passwords by', browser.id), countName('password of', foldedName, network)],
    groups: known.address ? [] : [countName('passwords from', network), countName('password of', foldedName)],
  };
}

/**
 * Six digits are few, so these are counted for a day. A browser in which the owner has signed in has a count of its own,
 * and a new factor has new counts.
 */
export function factorGuess(secret: string, knownBrowserId = ''): Guess {
  return { guessers: [countName('codes of', secret, knownBrowserId)], groups: [], windowSeconds: 86_400 };
}

/** For how long the guess is refused, which is 0 if it is not. */
function secondsToWait({ guessers, groups }: Guess, counts: readonly Count[]): number {
  const whileAtLeast = (names: readonly string[], limit: number): number =>
    Math.max(
      0,
      ...counts.flatMap((each) => (names.includes(each.source) && each.failures >= limit ? each.seconds : [])),
    );
  return Math.max(
    whileAtLeast(guessers, MAX_WRONG_GUESSES),
    Math.min(whileAtLeast(groups, MANY_WRONG_IN_GROUP), whileAtLeast(guessers, 1)),
    whileAtLeast(groups, MAX_WRONG_IN_GROUP),
  );
}

function refuseIfWaiting(guess: Guess, counts: readonly Count[]): Refusal | undefined {
  const seconds = secondsToWait(guess, counts);
  return seconds > 0
    ? refuse('rate_limited', { detail: 'Too many wrong codes or passwords were tried.' }, seconds)
    : undefined;
}

/** Refuses a guess that is past a limit, right or wrong. Ask it last, just before honouring a right guess. */
export async function refuseIfLimited(sql: Sql, guess: Guess): Promise<Refusal | undefined> {
  const counts = await sql.query<Count>(
    `select ${COUNT_FIELDS} from failed_guesses old where source = any($1) and ${IS_LIVE}`,
    [[...guess.guessers, ...guess.groups], windowOf(guess)],
  );
  return refuseIfWaiting(guess, counts);
}

/** Locks the counts in one order, and begins afresh those whose time is up. */
const LOCK_COUNTS = `
  insert into failed_guesses as old
  select name, 0, leasehold_now() + make_interval(secs => $2) from unnest($1::text[]) name order by name
  on conflict (source) do update set
    failures = case when ${IS_LIVE} then old.failures else 0 end,
    resets_at = case when ${IS_LIVE} then old.resets_at else excluded.resets_at end
  returning ${COUNT_FIELDS}`;

/** Counts a wrong guess. Past a limit it returns the refusal that hides whether the guess was wrong. */
export async function countWrongGuess(tx: Transaction, guess: Guess): Promise<Refusal | undefined> {
  const names = [...guess.guessers, ...guess.groups];
  const limited = refuseIfWaiting(guess, await tx.query<Count>(LOCK_COUNTS, [names, windowOf(guess)]));
  if (limited) return limited;
  tx.commitsOnRefusal = true;
  tx.send('update failed_guesses set failures = failures + 1 where source = any($1)', [names]);
  tx.send(`delete from failed_guesses where source in (
    select source from failed_guesses where resets_at <= (select leasehold_now())
    order by resets_at limit 8 for update skip locked)`);
  return undefined;
}
