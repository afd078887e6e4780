/**
 * Shares the pool of database connections between tokens.
 *
 * Taking turns is not enough, since transactions also queue for locks inside PostgreSQL, where no one can pass. So while
 * other tokens are about, a token runs more transactions at once only as long as they end quickly.
 */
import { FairSlots } from '../basics/fair-slots.ts';

/** Of the pool's ten connections, one is left to work that has no token, and one more to a second token. */
const SLOTS = 9;
const MOST_AT_ONCE = SLOTS - 1;
const FIRST_AT_ONCE = 2;
const QUICK_MS = 50;
/** Transactions that go on for this long may be waiting for a lock, and must not hold up their token's other calls. */
export const STUCK_MS = 500;
/** A token has the server to itself once no other has asked for a transaction for this long. */
const ALONE_AFTER_MS = 60_000;

interface Share {
  /** Running or waiting. */
  unanswered: number;
  running: number;
  atOnce: number;
  /** Fires when none of the token's transactions has begun or ended for `STUCK_MS`. */
  readonly watch: NodeJS.Timeout;
}

export class TransactionShares {
  readonly #shares = new Map<string, Share>();
  readonly #slots = new FairSlots({
    slots: SLOTS,
    maxWaiting: 4096,
    maxWaitMs: 5000,
    mayStart: (token) => this.#mayStart(token),
  });
  #lastToken: string | undefined;
  #sharedUntil = 0;

  async run<Result>(token: string, transaction: () => Promise<Result>): Promise<Result> {
    if (token !== (this.#lastToken ?? token)) this.#sharedUntil = performance.now() + ALONE_AFTER_MS;
    this.#lastToken = token;
    const share = this.#shares.get(token) ?? this.#open(token);
    share.unanswered++;
    try {
      return await this.#slots.run(token, () => this.#time(share, transaction));
    } finally {
      if (--share.unanswered === 0) {
        clearTimeout(share.watch);
        this.#shares.delete(token);
      }
    }
  }

  #open(token: string): Share {
    const allowOneMore = (): void => {
      share.atOnce = Math.max(share.atOnce, share.running + 1);
      this.#slots.fill();
    };
    const share: Share = {
      unanswered: 0,
      running: 0,
      atOnce: FIRST_AT_ONCE,
      watch: setTimeout(allowOneMore, STUCK_MS),
    };
    this.#shares.set(token, share);
    return share;
  }

  #mayStart(token: string): boolean {
    const { running = 0, atOnce = FIRST_AT_ONCE } = this.#shares.get(token) ?? {};
    return running < MOST_AT_ONCE && (running + 1 <= atOnce || performance.now() > this.#sharedUntil);
  }

  async #time<Result>(share: Share, transaction: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    share.running++;
    share.watch.refresh();
    try {
      return await transaction();
    } finally {
      const wasQuick = performance.now() - startedAt < QUICK_MS;
      share.atOnce = wasQuick ? Math.min(share.atOnce + 1 / share.atOnce, MOST_AT_ONCE) : Math.max(share.atOnce / 2, 1);
      share.running--;
      share.watch.refresh();
    }
  }
}
