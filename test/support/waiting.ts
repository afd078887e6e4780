import { until } from './until.ts';

/** A metric without labels, or one series of a histogram. */
export async function metric(server, name) {
  const text = await server.app.services.metrics.metrics();
  return Number(new RegExp(`^${name} (\\S+)$`, 'm').exec(text)[1]);
}

/** How many seat requests the server has put to the database. */
export const looks = (server) => metric(server, 'leasehold_batch_size_sum');

/** Starts long polls and resolves once they have all had their first look, to `{answer}`: what `start` returned. */
export async function parked(server, start, count = 1) {
  const before = await looks(server);
  const answer = start();
  await until(async () => (await looks(server)) >= before + count);
  await until(async () => (await metric(server, 'leasehold_batch_pending')) === 0);
  return { answer };
}

export const watch = (api, claim, wait_seconds = 25) =>
  api.send('POST', '/auth/leases/watch', { ...claim, wait_seconds });

/** An answer that only the end of a full wait brought would be right too, so this tells the two apart. */
export async function woken(answer) {
  const start = performance.now();
  const result = await answer;
  if (performance.now() - start > 20_000) throw new Error('Nothing woke the call');
  return result;
}
