import { hash } from 'node:crypto';

/** Each actor has a stream of its own, so that its choices do not depend on how the others are scheduled. */
export function randomFor(seed, actor) {
  let state = hash('sha256', `${seed} ${actor}`, 'buffer').readUInt32BE();
  const next = () => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return state / 2 ** 32;
  };
  const below = (count) => Math.floor(next() * count);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (items) => items[below(items.length)],
    shuffled: (items) =>
      items
        .map((item) => [next(), item])
        .sort(([a], [b]) => a - b)
        .map(([, item]) => item),
  };
}
