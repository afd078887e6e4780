import { setTimeout as sleep } from 'node:timers/promises';

/** For a condition that has no event to await. Resolves to the first truthy result. */
export async function until(condition, timeoutMs = 60_000) {
  for (const giveUpAt = performance.now() + timeoutMs; performance.now() < giveUpAt; await sleep(10)) {
    const result = await condition();
    if (result) return result;
  }
  throw new Error(`This never came true: ${condition}`);
}
