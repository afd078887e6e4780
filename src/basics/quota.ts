/**
 * An amount that callers hold parts of. A caller may hold no more than it leaves free, so one caller gets half at most,
 * and a few of them still leave room for a newcomer.
 */
export class Quota {
  readonly #total: number;
  readonly #held = new Map<string, number>();
  #used = 0;

  constructor(total: number) {
    this.#total = total;
  }

  get used(): number {
    return this.#used;
  }

  /** False when there is no room for this caller. */
  take(caller: string, amount = 1): boolean {
    const held = this.#held.get(caller) ?? 0;
    if (held + amount > this.#total - this.#used - (held > 0 ? amount : 0)) return false;
    this.#held.set(caller, held + amount);
    this.#used += amount;
    return true;
  }

  give(caller: string, amount = 1): void {
    const held = (this.#held.get(caller) ?? 0) - amount;
    if (held > 0) this.#held.set(caller, held);
    else this.#held.delete(caller);
    this.#used -= amount;
  }
}
