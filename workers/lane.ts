import { setImmediate as nextTurn } from 'node:timers/promises';

export interface LaneOptions<Item> {
  /** How many items may be in hand at once. */
  readonly width: number;
  take(count: number): Promise<Item[]>;
  handle(item: Item): Promise<void>;
  onFault(error: unknown): void;
}

/** Keeps a bounded number of one queue's items in hand, and takes more as each is done. It never polls. */
export class Lane<Item> {
  readonly #options: LaneOptions<Item>;
  readonly #inHand = new Map<Item, Promise<void>>();
  #taking: Promise<void> | undefined;
  #mayHaveMore = false;
  #closed = false;

  constructor(options: LaneOptions<Item>) {
    this.#options = options;
  }

  get items(): Item[] {
    return [...this.#inHand.keys()];
  }

  /** Says that the queue may have something. */
  wake(): void {
    this.#mayHaveMore = true;
    this.#refill();
  }

  /** Takes nothing more, and resolves when what is in hand is done. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#taking;
    await Promise.all(this.#inHand.values());
  }

  #refill(): void {
    if (this.#taking || this.#closed || !this.#mayHaveMore || this.#inHand.size >= this.#options.width) return;
    this.#taking = this.#take()
      .catch(this.#options.onFault)
      .finally(() => {
        this.#taking = undefined;
        this.#refill();
      });
  }

  async #take(): Promise<void> {
    const { width, take, handle, onFault } = this.#options;
    // Places that come free in the same turn are filled together.
    await nextTurn();
    this.#mayHaveMore = false;
    const room = width - this.#inHand.size;
    const items = await take(room);
    if (items.length === room) this.#mayHaveMore = true;
    for (const item of items) {
      const done = (): void => {
        this.#inHand.delete(item);
        this.#refill();
      };
      this.#inHand.set(item, handle(item).catch(onFault).finally(done));
    }
  }
}
