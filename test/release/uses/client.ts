import { once } from 'node:events';
import { FileStore, LicenseClient } from '../../../src/client/index.ts';
import { manualClock } from '../../client/world.ts';
import { until } from '../../support/until.ts';
import { copyOfDirectory, facts } from '../fixture.ts';

const { options, authorization_id, generation } = facts.client;

/** The server's clock must be days into the week of the loan, so that the stored access token has expired. */
export function useClientStore(t, { url, clock: serverClock }) {
  async function startProgram(t, more = {}) {
    const clock = manualClock();
    clock.shiftWall(Date.parse(await serverClock.now()) - clock.wallMs());
    const store = new FileStore(copyOfDirectory(t, 'client'));
    const client = new LicenseClient({ url, store, clock, ...options, ...more });
    await client.ensureSignedIn();
    const seat = client.holdSeat(await client.findLicense(), { work: (signal) => once(signal, 'abort') });
    t.teardown(() => seat.close());
    await until(() => seat.status.state !== 'connecting');
    return { client, seat };
  }

  t.test('a program resumes its loan offline', async (t) => {
    const { seat } = await startProgram(t, { fetch: () => Promise.reject(new TypeError('fetch failed')) });
    t.has(seat, { status: { state: 'held', generation }, features: ['raw'] });
  });

  t.test('online it refreshes its tokens, returns the loan and takes the seat anew on the same device', async (t) => {
    const { client } = await startProgram(t);
    await client.returnSeat({ authorization_id });
    t.strictSame(await client.borrowedSeats(), []);
    const seat = client.holdSeat({ authorization_id }, { work: (signal) => once(signal, 'abort') });
    t.teardown(() => seat.close());
    await until(() => seat.status.state !== 'connecting');
    t.has(seat.status, { state: 'held', generation: generation + 1 });
    t.has(await client.bindings({ authorization_id }), { length: 1, 0: { running: true } });
  });
}
