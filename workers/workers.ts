import type { Services } from '../src/services.ts';
import { startDispatch } from './dispatch.ts';

const WORKERS = [startDispatch];

/** Starts every worker. Once the process is stopping, the returned function waits for the work that they have in hand. */
export async function startWorkers(services: Services): Promise<() => Promise<unknown>> {
  const drains = await Promise.all(WORKERS.map((start) => start(services)));
  return () => Promise.all(drains.map((drain) => drain()));
}
