/**
 * Fair shares for each token, whatever carried its call.
 *
 * The promise: a token that floods the server waits or is refused, and another token's call passes its backlog. Nothing
 * here authorizes anything: the operation still checks the token in the transaction that relies on it.
 */
import { isRefusal, type Outcome, type Refusal } from '../basics/refusals.ts';
import type { Caller } from './caller.ts';
import { isOverload, overloaded } from './envelope.ts';
import type { Call, Operation } from './operation.ts';
import { refuseInTurn } from './throttle.ts';
import { TransactionShares } from './transaction-shares.ts';

/** More invalid tokens than this within a second are a flood. */
export const FLOOD_OF_INVALID = 100;
const SCREEN_FOR_MS = 5000;

/** Looks a token up at far less cost than serving its call. */
export type Screen = (call: Pick<Call, 'tokenHash' | 'access'>) => Promise<Outcome<Caller>>;

const inTurn = (refusal: Refusal): Promise<Refusal> => new Promise((resolve) => refuseInTurn(() => resolve(refusal)));

export class Shares {
  readonly #screen: Screen;
  readonly #transactions = new TransactionShares();
  #invalid = 0;
  #countedSince = 0;
  #screenUntil = 0;

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  /**
   * Serves a call, and gives overload as a refusal. Each forged token would get a share of its own, so during a flood
   * of them every token is screened first.
   */
  serve(operation: Operation, call: Call): Promise<Outcome<unknown>> {
    const serving =
      performance.now() < this.#screenUntil
        ? this.#screen(call).then((caller) => (isRefusal(caller) ? caller : operation.serve(call)))
        : operation.serve(call);
    return serving.then(this.#pace, this.#refuseOverload);
  }

  /** Checks a token before its call's body is read. */
  screen(call: Pick<Call, 'tokenHash' | 'access'>): Promise<Outcome<unknown>> {
    return this.#screen(call).then(this.#pace, this.#refuseOverload);
  }

  /** Runs a token's work on the pool of connections, when its turn has come. */
  transact<Result>(tokenHash: string, work: () => Promise<Result>): Promise<Result> {
    return this.#transactions.run(tokenHash, work);
  }

  readonly #pace = (outcome: Outcome<unknown>): Outcome<unknown> => {
    if (!isRefusal(outcome)) return outcome;
    if (outcome.error === 'invalid_token') this.#countInvalid();
    return outcome.error === 'invalid_token' || outcome.error === 'overloaded' ? inTurn(outcome) : outcome;
  };

  readonly #refuseOverload = (error: unknown): Promise<Refusal> =>
    isOverload(error) ? inTurn(overloaded()) : Promise.reject(error);

  #countInvalid(): void {
    const now = performance.now();
    if (now - this.#countedSince > 1000) [this.#countedSince, this.#invalid] = [now, 0];
    if (++this.#invalid > FLOOD_OF_INVALID) this.#screenUntil = now + SCREEN_FOR_MS;
  }
}
