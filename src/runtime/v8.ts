/** Settings of V8 that save a busy server time or memory. None changes what any code does. */
import { setFlagsFromString } from 'node:v8';

export function tuneForServing(): void {
  // V8 sees a batch's objects outlive one collection and from then on makes them in the old generation, which under
  // load then needs a full collection every few seconds.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // By default a heap may grow to four times what is alive before it is collected, and a fleet's connections are alive.
  setFlagsFromString('--heap-growing-percent=25');
}
