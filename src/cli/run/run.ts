/**
 * `leasehold run`: acquire, run a command, wait for its jobs, release.
 *
 * The promise: nothing is released while anything that the command started is running, and however this process ends,
 * short of a KILL, it leaves no waiter and no other lease. After a KILL its watchdog releases the beds that have a
 * clean-up. Any other lease stays, since nobody knows what state the bed was left in.
 */

import { setTimeout as sleep } from 'node:timers/promises';
import which from 'which';
import type { Api } from '../../client/api.ts';
import type { BedRequest } from '../../client/beds.ts';
import { LeaseholdError } from '../../client/errors.ts';
import { RETRYABLE } from '../../reservations/rules/unavailable.ts';
import { exitCodeFor } from '../processes/messages.ts';
import { SignalRelay } from '../processes/signal-relay.ts';
import { GRACE_SHARE, SupervisedCommand } from '../processes/supervised-command.ts';
import { acquire, type Grant } from './acquire.ts';
import { environmentFor } from './environment.ts';
import { LEASE_LOST, NOT_ACQUIRED, TIMED_OUT } from './exit-codes.ts';
import { cannotEnd, quarantine } from './failures.ts';
import { HeldLeases } from './held-leases.ts';
import { keysTaken } from './nesting.ts';
import { messageOf, notice } from './notice.ts';

/** Others wait for a command that has lost its lease, so its grace is no longer than this. */
const LONGEST_GRACE_ONCE_LOST_SECONDS = 60;
/** For hearing of the loss, for a KILL to take effect, and for saying so. */
const STOP_MARGIN_SECONDS = 10;

interface RunPlan {
  readonly wanted: BedRequest;
  readonly command: readonly string[];
  readonly graceSeconds: number;
  /** From the command's start to the end of its jobs. 0 is no limit. */
  readonly timeoutSeconds?: number;
}

const expiry = (seconds?: number): Promise<undefined> =>
  seconds ? sleep(seconds * 1000, undefined, { ref: false }) : new Promise(() => {});

function isUnavailable(error: unknown): error is LeaseholdError {
  if (!(error instanceof LeaseholdError)) return false;
  return error.code.startsWith('wait_') || [...RETRYABLE, 'closed', 'would_deadlock'].includes(error.body.reason);
}

class Holder {
  readonly #api: Api;
  readonly #grant: Grant;
  readonly #plan: RunPlan;
  readonly #relay: SignalRelay;
  readonly #leases: HeldLeases;
  #command: SupervisedCommand | undefined;
  #survivors: string[] = [];

  constructor(api: Api, grant: Grant, plan: RunPlan, relay: SignalRelay) {
    this.#api = api;
    this.#grant = grant;
    this.#plan = plan;
    this.#relay = relay;
    this.#leases = new HeldLeases(api, grant);
  }

  /** Resolves to the exit code. */
  async run(): Promise<number> {
    const code = await this.#runCommand().catch((error) => {
      if (this.#relay.stoppedBy) return exitCodeFor(this.#relay.stoppedBy);
      notice(messageOf(error));
      return 1;
    });
    const final = await (this.#survivors.length > 0 ? this.#keep(code) : this.#release(code));
    await this.#command?.dismiss();
    const reason = await this.#leases.whyTakenBack().catch(() => undefined);
    if (reason) notice(`It was taken back: ${reason}`);
    return final;
  }

  async #runCommand(): Promise<number> {
    const [leases, relay, { graceSeconds, timeoutSeconds }] = [this.#leases, this.#relay, this.#plan];
    const graceOnceLost = Math.min(graceSeconds, LONGEST_GRACE_ONCE_LOST_SECONDS);
    const loss = await leases.begin(graceOnceLost + STOP_MARGIN_SECONDS, relay.nextStop());
    if (loss) {
      notice(loss);
      return LEASE_LOST;
    }

    const command = new SupervisedCommand(this.#plan.command, {
      env: environmentFor(this.#grant),
      graceMs: graceSeconds * 1000,
      ifAbandoned: [process.execPath, ...process.execArgv, process.argv[1] ?? '', 'run-abandoned', this.#grant.run_id],
    });
    this.#command = command;
    relay.relayTo(command);
    const keepWithinLimit = (): void => {
      const limit = leases.limit();
      if (limit)
        command.endWithin(limit.at - performance.now(), Math.min(graceSeconds * 1000, limit.spanMs * GRACE_SHARE));
    };
    keepWithinLimit();
    const lost = Promise.race([leases.watch(keepWithinLimit), command.overdue.then(() => leases.limit()?.cause ?? '')]);
    void lost.then(() => command.endWithin(graceOnceLost * 1000, graceOnceLost * 1000));

    const timeout = expiry(timeoutSeconds);
    const ending = await Promise.race([lost, timeout, command.exited]);
    if (typeof ending !== 'number') notice(`${ending ?? 'The --timeout has run out.'}\nEnding the command.`);
    // What the command left running in the background must not reach the bed's next holder either.
    this.#survivors = await command.end();
    if (typeof ending !== 'number') return ending === undefined ? TIMED_OUT : LEASE_LOST;
    // Whoever asked for a stop will not wait long, and a bed whose job is running is given to nobody anyway.
    if (relay.stoppedBy || this.#survivors.length > 0) return ending;
    const timedOut = await this.#awaitJobs(Promise.race([lost.then(() => false), timeout.then(() => true)]));
    if (timedOut) notice('The --timeout has run out. Unfinished jobs keep their keys from the next holder.');
    return timedOut ? TIMED_OUT : ending || (relay.stoppedBy ? exitCodeFor(relay.stoppedBy) : 0);
  }

  /** Resolves as `cutShort` does, if that comes first. */
  async #awaitJobs(cutShort: Promise<boolean>): Promise<boolean> {
    const done = new AbortController();
    const signal = AbortSignal.any([this.#relay.nextStop(), done.signal]);
    const jobs = this.#leases.awaitJobs(signal).catch((error: Error) => {
      if (!signal.aborted) throw error;
    });
    return Promise.race([jobs.then(() => false), cutShort]).finally(() => done.abort());
  }

  async #keep(code: number): Promise<number> {
    this.#leases.stopWatching();
    notice(`Nothing is released: Leasehold ${cannotEnd(this.#survivors)}.`);
    await quarantine(this.#api, this.#grant, this.#survivors).then(
      (beds) => beds.length > 0 && notice(`Quarantined ${beds.join(', ')}.`),
      (error) => notice(`The quarantine failed: ${messageOf(error)}`),
    );
    notice(`Once that has been ended, release with: leasehold lease cancel ${this.#grant.run_id}`);
    return code || 1;
  }

  async #release(code: number): Promise<number> {
    const { run_id } = this.#grant;
    try {
      const loss = await this.#leases.release(this.#relay.nextStop());
      const released =
        keysTaken(this.#grant).length > 0 ? `Released what ${run_id} held.` : 'The outer run keeps its leases.';
      if (code !== LEASE_LOST) notice(loss ?? released);
      return loss ? LEASE_LOST : code;
    } catch (error) {
      notice(`The release failed: ${messageOf(error)}`);
      notice(`${run_id} may still hold its leases. To release them: leasehold lease cancel ${run_id}`);
      return code || 1;
    }
  }
}

/** A stray word among the options begins the command, so the wrong beds would be waited for and nothing run. */
function refuseStrayWord([first = '', ...rest]: readonly string[]): void {
  if (!rest.includes('--') || which.sync(first, { nothrow: true })) return;
  throw new Error(
    `"${first}" comes before "--", and is no option's value. Put quotes round a selector, repeat --bed for each bed, ` +
      'and give a time to --wait-for.',
  );
}

/** Resolves to the exit code. */
export async function runWithLeases(api: Api, plan: RunPlan): Promise<number> {
  refuseStrayWord(plan.command);
  const relay = new SignalRelay();
  let grant: Grant;
  try {
    grant = await acquire(api, { ...plan.wanted, checks_in: true, accept_reclaim: true }, relay.nextStop());
  } catch (error) {
    if (relay.stoppedBy) return exitCodeFor(relay.stoppedBy);
    if (!isUnavailable(error)) throw error;
    const { reason = error.code, detail, fix } = error.body;
    notice([`Not acquired (${reason}): ${detail}`, ...(fix ? [fix] : [])].join('\n'));
    return NOT_ACQUIRED;
  }
  const names = [...(grant.beds ?? []).map(({ name }) => name), ...(plan.wanted.keys ?? [])];
  notice(`${grant.run_id} holds ${names.join(', ')}.`);
  return new Holder(api, grant, plan, relay).run();
}
