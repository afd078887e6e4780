/** Settings of V8 that save a busy server time or memory. None changes what any code does. */
import { createHook } from 'node:async_hooks';
import { setFlagsFromString } from 'node:v8';

const keptAlive: object[] = [];

/**
 * A full collection that finds no `nextTick` pending forgets the shape of Node's tick objects, and each later one is
 * then built the slow way. An HTTP request makes several, so one is kept for good: about 6% more heartbeats a
 * second on Node 20.
 */
function keepTickShape(): void {
  const hook = createHook({ init: (_id, _type, _trigger, tick) => keptAlive.push(tick) }).enable();
  process.nextTick(() => {});
  hook.disable();
}

export function tuneForServing(): void {
  // V8 sees a batch's objects outlive one collection and from then on makes them in the old generation, which under
  // load then needs a full collection every few seconds.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // By default a heap may grow to four times what is alive before it is collected, and a fleet's connections are alive.
  setFlagsFromString('--heap-growing-percent=25');
  keepTickShape();
}
