import type { Outcome } from '../basics/refusals.ts';
import { overloaded } from '../http/envelope.ts';
import type { AcquireRequest, Grant } from './requests.ts';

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
  #wake: ((outcome: Outcome<Grant>) => void) | undefined;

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

  /** Resolves to nothing if the time runs out. */
  async wait(seconds: number): Promise<Outcome<Grant> | undefined> {
    // A batch may be granting it the lock just now, so its outcome is unknown. A retry finds out.
    const stop = (): void => this.settle(overloaded());
    if (this.call.hasEnded()) stop();
    if (this.#outcome) return this.#outcome;
    const signal = this.call.signal();
    signal.addEventListener('abort', stop);
    let timer: NodeJS.Timeout | undefined;
    const outcome = await new Promise<Outcome<Grant> | undefined>((resolve) => {
      this.#wake = resolve;
      timer = setTimeout(resolve, seconds * 1000, undefined);
    });
    clearTimeout(timer);
    signal.removeEventListener('abort', stop);
    return outcome;
  }
}
