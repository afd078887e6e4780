/**
 * `leasehold lock`: take a lock, run a command, release.
 *
 * The promise: all that the command started is dead before the lock can pass to another, even if this process is
 * stopped or killed. The watchdog has each deadline, and only a renewal moves it.
 */
import { once } from 'node:events';
import type { Api } from '../../client/api.ts';
import { LockHolder } from '../../client/lock-holder.ts';
import { exitCodeFor } from '../processes/messages.ts';
import { SignalRelay } from '../processes/signal-relay.ts';
import { GRACE_SHARE, SupervisedCommand } from '../processes/supervised-command.ts';
import { LEASE_LOST, NOT_ACQUIRED } from './exit-codes.ts';
import { cannotEnd } from './failures.ts';
import { messageOf, notice } from './notice.ts';

interface LockPlan {
  readonly name: string;
  readonly command: readonly string[];
  readonly ttlSeconds: number;
  readonly graceSeconds: number;
  /** Without it, the wait has no end. */
  readonly waitSeconds?: number;
  readonly value?: string;
}

class LockedCommand {
  readonly #plan: LockPlan;
  readonly #relay = new SignalRelay();
  readonly #waitEnded: AbortSignal | undefined;
  readonly #holder: LockHolder;
  readonly #graceMs: number;
  #command: SupervisedCommand | undefined;
  #lastNotice = '';

  constructor(api: Api, plan: LockPlan) {
    const { name, ttlSeconds, graceSeconds, waitSeconds, value } = plan;
    this.#plan = plan;
    this.#graceMs = Math.min(graceSeconds, ttlSeconds * GRACE_SHARE) * 1000;
    this.#waitEnded = waitSeconds ? AbortSignal.timeout(waitSeconds * 1000) : undefined;
    this.#holder = new LockHolder(api, name, {
      ttlSeconds,
      value,
      ifAvailable: waitSeconds === 0,
      signal: AbortSignal.any([this.#relay.nextStop(), ...(this.#waitEnded ? [this.#waitEnded] : [])]),
      onWaiting: ({ body }) => this.#noticeOnce(`Waiting for ${name}. ${body.detail ?? 'It is held.'}`),
      onProblem: ({ message }) => this.#noticeOnce(`Trying again after ${message}`),
      onRenewed: () => this.#passDeadlineOn(),
    });
  }

  async run(): Promise<number> {
    const acquired = await this.#holder.acquire().catch((error: unknown) => {
      if (this.#relay.stoppedBy || this.#waitEnded?.aborted) return false;
      throw error;
    });
    if (acquired) return this.#runCommand();
    if (this.#relay.stoppedBy) return exitCodeFor(this.#relay.stoppedBy);
    notice(`Not acquired: ${this.#plan.name} is not available.`);
    return NOT_ACQUIRED;
  }

  async #runCommand(): Promise<number> {
    const [holder, { name }] = [this.#holder, this.#plan];
    const command = new SupervisedCommand(this.#plan.command, {
      env: { ...process.env, LEASEHOLD_FENCING_TOKEN: `${holder.token}` },
      graceMs: this.#graceMs,
    });
    this.#command = command;
    this.#relay.relayTo(command);
    this.#passDeadlineOn();
    const refused = once(holder.signal, 'abort').then(() => {
      // After `lock_lost` no time is left, and so there is no grace.
      command.endWithin(Math.min(this.#graceMs, holder.remainingMs()), this.#graceMs);
      return messageOf(holder.signal.reason);
    });
    const overdue = command.overdue.then(() => 'lock_lost: The lock could not be renewed in time.');

    const ending = await Promise.race([refused, overdue, command.exited]);
    if (typeof ending === 'string') notice(`Lost ${name} (${ending})\nEnding the command.`);
    const survivors = await command.end();
    if (survivors.length === 0) await holder.release();
    else {
      holder.abandon();
      notice(`${name} is left to run out: Leasehold ${cannotEnd(survivors)}.`);
    }
    return typeof ending === 'string' ? LEASE_LOST : ending || Math.min(survivors.length, 1);
  }

  #passDeadlineOn(): void {
    this.#command?.endWithin(this.#holder.remainingMs(), this.#graceMs);
  }

  #noticeOnce(text: string): void {
    if (text !== this.#lastNotice) notice(text);
    this.#lastNotice = text;
  }
}

/** Resolves to the exit code. */
export const runWithLock = (api: Api, plan: LockPlan): Promise<number> => new LockedCommand(api, plan).run();
