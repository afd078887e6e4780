/**
 * A queue in which callers take turns, so that one caller's backlog delays another by a single item.
 *
 * A caller that has not been served lately goes ahead of those that have. That tells a program which calls now and
 * then from thousands that each call again as soon as they are answered.
 */

/** A caller that was served or refused counts as served lately for between one and two of these. */
const LATELY_MS = 1000;
/** Callers that came in a burst too large to serve in this time lose their lead to those who come after it. */
const LEAD_MS = 200;
/** One turn in this many goes to the callers that were served lately, so that they are never starved. */
const BUSY_TURN = 4;
/** Callers within their share may fill the queue to this many times its capacity. */
const BUSY_OVERFLOW = 3;
const QUIET_OVERFLOW = 4;

interface Backlog<Item> {
  readonly items: Item[];
  readonly since: number;
}

export class FairQueue<Item> {
  readonly #capacity: number;
  // A Map keeps its keys in the order of insertion, which is the order of the turns.
  readonly #quiet = new Map<string, Backlog<Item>>();
  readonly #busy = new Map<string, Backlog<Item>>();
  #served = new Set<string>();
  #servedBefore = new Set<string>();
  #servedSince = 0;
  #turn = 0;
  #size = 0;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get size(): number {
    return this.#size;
  }

  /** False when the queue is full and the caller already has its equal share of it. */
  push(caller: string, item: Item): boolean {
    const own = this.#itemsOf(caller);
    const isBusy = own !== undefined || this.#wasServedLately(caller);
    const hasShare = (own?.length ?? 0) * (this.#quiet.size + this.#busy.size) >= this.#capacity;
    if (this.#size >= this.#capacity * (hasShare ? 1 : isBusy ? BUSY_OVERFLOW : QUIET_OVERFLOW)) {
      this.#markServed(caller);
      return false;
    }
    this.#size++;
    if (own) own.push(item);
    else
      (isBusy ? this.#busy : this.#quiet).set(caller, {
        items: [item],
        since: performance.now(),
      });
    return true;
  }

  /** The next item. A caller that is not ready keeps its place. */
  shift(isReady: (caller: string) => boolean = () => true): Item | undefined {
    if (this.#size === 0) return undefined;
    this.#endOldLeads();
    const order = ++this.#turn % BUSY_TURN === 0 ? [this.#busy, this.#quiet] : [this.#quiet, this.#busy];
    for (const callers of order) {
      for (const [caller, backlog] of callers) {
        if (!isReady(caller)) continue;
        callers.delete(caller);
        if (backlog.items.length > 1) this.#busy.set(caller, backlog);
        this.#markServed(caller);
        this.#size--;
        return backlog.items.shift();
      }
    }
    return undefined;
  }

  /** Takes out an item that is in the queue. */
  remove(caller: string, item: Item): void {
    const items = this.#itemsOf(caller) ?? [];
    this.#size -= items.splice(items.indexOf(item), 1).length;
    this.#markServed(caller);
    if (items.length === 0 && !this.#quiet.delete(caller)) this.#busy.delete(caller);
  }

  #itemsOf(caller: string): Item[] | undefined {
    return (this.#busy.get(caller) ?? this.#quiet.get(caller))?.items;
  }

  #endOldLeads(): void {
    for (const [caller, backlog] of this.#quiet) {
      if (performance.now() - backlog.since < LEAD_MS) return;
      this.#quiet.delete(caller);
      this.#busy.set(caller, backlog);
    }
  }

  #markServed(caller: string): void {
    this.#forget();
    this.#served.add(caller);
  }

  #wasServedLately(caller: string): boolean {
    this.#forget();
    return this.#served.has(caller) || this.#servedBefore.has(caller);
  }

  #forget(): void {
    const ageMs = performance.now() - this.#servedSince;
    if (ageMs < LATELY_MS) return;
    this.#servedBefore = ageMs < 2 * LATELY_MS ? this.#served : new Set();
    this.#served = new Set();
    this.#servedSince += ageMs;
  }
}
