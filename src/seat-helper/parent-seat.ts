/** The one seat that the helper holds for its parent. */
import type { Clock } from '../client/clock.ts';
import { LeaseholdError } from '../client/errors.ts';
import type { LicenseClient, Seat, SeatName, SeatOptions } from '../client/index.ts';
import { Permits } from './permits.ts';
import { describeError } from './protocol.ts';

const describe = (problem: unknown): object | undefined => (problem ? describeError(problem) : undefined);

export class ParentSeat {
  readonly #client: LicenseClient;
  readonly #permits: Permits;
  #seat: Seat | undefined;
  #name: SeatName | undefined;
  #authorizationId: string | undefined;
  /** What the store threw. */
  #fault: unknown;
  /** Aborted by a release, so that a `hold` which is still looking for its licence does not follow it. */
  #wanted = new AbortController();

  constructor(client: LicenseClient, clock: Clock) {
    this.#client = client;
    this.#permits = new Permits(clock);
  }

  async hold(finding: Promise<SeatName>, options: Omit<SeatOptions, 'work'>): Promise<void> {
    const { signal } = this.#wanted;
    const name = await finding;
    signal.throwIfAborted();
    if (this.#seat && this.#seat.status.state !== 'ended') {
      throw new LeaseholdError({ error: 'already_holding', detail: 'A helper holds one seat. Send release first.' });
    }
    this.#name = name;
    this.#fault = undefined;
    this.#seat = this.#client.holdSeat(name, {
      ...options,
      work: (signal, { authorization_id }) => {
        this.#authorizationId = authorization_id;
        return this.#permits.work(signal);
      },
    });
    this.#seat.ended.catch((fault: unknown) => {
      this.#fault = fault;
    });
  }

  /** The licence that was last asked for. */
  get name(): SeatName | undefined {
    return this.#name;
  }

  permit(wantedMs: number): number {
    return this.#permits.grant(wantedMs, this.#seat?.remainingMs ?? 0);
  }

  stopped(): void {
    this.#permits.giveUp();
  }

  async takeOver(): Promise<void> {
    if (this.#seat?.status.state === 'waiting') return this.#seat.takeOver();
    const detail = 'The seat is not waiting for another device. Send hold with take_over.';
    throw new LeaseholdError({ error: 'not_waiting', detail });
  }

  /** Resolves once the parent has stopped and the seat is released. */
  async release(): Promise<void> {
    this.#wanted.abort(new LeaseholdError({ error: 'closed', detail: 'The seat was given up first.' }));
    this.#wanted = new AbortController();
    await this.#seat?.close().catch(() => {});
  }

  status(): object {
    const seat = this.#seat;
    if (!seat) return { state: 'idle' };
    const held = seat.check();
    const { status } = seat;
    switch (status.state) {
      case 'held': {
        if (!held) return { state: 'stopping' };
        const { features, borrowedUntil: borrowed_until } = seat;
        return { ...status, authorization_id: this.#authorizationId, features, borrowed_until };
      }
      case 'waiting':
        return status;
      case 'ended':
        return { state: status.state, problem: describe(this.#fault ?? status.reason) };
      default:
        return { state: status.state, problem: describe(status.problem) };
    }
  }
}
