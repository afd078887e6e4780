/** Paused streams take turns to be read again, or many of them together would fill a turn of the event loop. */
import { setTimeout as sleep } from 'node:timers/promises';
import { FairSlots } from '../basics/fair-slots.ts';
import { Throttle } from '../http/throttle.ts';

/** With a stream's 256 frames between pauses, this lets in about 5,000 frames a second from all floods together. */
const FLOOD_PAUSE_MS = 50;

// One of each for the process, as the event loop is. A stream waits in them once at most, so they need no bound.
const ordinary = new Throttle({ perTurn: 1, maxWaiting: Number.POSITIVE_INFINITY });
const floods = new FairSlots({ slots: 1, maxWaiting: Number.POSITIVE_INFINITY });

/** A stream floods when many of its frames are refused. It keeps so many in flight that slow answers do not slow it. */
export function resumeInTurn(tokenHash: string, isFlood: boolean, resume: () => void): void {
  if (isFlood) void floods.run(tokenHash, () => sleep(FLOOD_PAUSE_MS).then(resume));
  else ordinary.run(tokenHash, resume);
}
