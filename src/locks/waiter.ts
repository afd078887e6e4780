import type { Outcome } from '../basics/refusals.ts';
import { CANCELLED } from '../http/operation.ts';
import type { AcquireRequest, Grant } from './requests.ts';

/** Its caller has gone, or the server is stopping. A caller that cancels still wants the answer. */
export const isAbandoned = (call: AcquireRequest['call']): boolean =>
  call.hasEnded() && call.signal().reason !== CANCELLED;

/** An acquire that joins the lock's queue if it is refused. Most are granted at once, so until then it costs little. */
export class Waiter implements AcquireRequest {
  readonly kind = 'acquire';
  readonly tokenHash: string;
  readonly access: AcquireRequest['access'];
  readonly body: AcquireRequest['body'];
  readonly call: AcquireRequest['call'];
  /** Set when it joins the queue. */
  leave: ((wasGranted: boolean) => void) | undefined;
  #outcome: Outcome<Grant> | undefined;
  #wake: ((outcome?: Outcome<Grant>) => void) | undefined;

  constructor({ tokenHash, access, body, call }: AcquireRequest) {
    this.tokenHash = tokenHash;
    this.access = access;
    this.body = body;
    this.call = call;
  }

  /** Ends its wait. A batch calls it once it has committed, which may be before `wait`. */
  settle(outcome: Outcome<Grant>): void {
    this.#outcome ??= outcome;
    this.#wake?.(outcome);
  }

  /** Resolves to nothing if the time runs out or the call ends. */
  async wait(seconds: number): Promise<Outcome<Grant> | undefined> {
    if (this.#outcome || this.call.hasEnded()) return this.#outcome;
    const signal = this.call.signal();
    const stop = (): void => this.#wake?.();
    const timer = setTimeout(stop, seconds * 1000);
    signal.addEventListener('abort', stop);
    const outcome = await new Promise<Outcome<Grant> | undefined>((resolve) => {
      this.#wake = resolve;
    });
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    return outcome;
  }
}
