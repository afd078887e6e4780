import { setTimeout as sleep } from 'node:timers/promises';

/** For a condition that has no event to await. Resolves to the first truthy result. */
export async function until(condition, timeoutMs = 60_000) {
  const start = performance.now();
  for (let waitedMs = 0; waitedMs < timeoutMs; waitedMs = performance.now() - start) {
    const result = await condition();
    if (result) return result;
    // Asking a hundred times a second through a long wait would take much of a core.
    await sleep(Math.min(10 + waitedMs / 10, 200));
  }
  throw new Error(`This never came true: ${condition}`);
}
