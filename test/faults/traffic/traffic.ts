/** Sells the seats, declares the keys and the feeds, and sets every kind of client to work on them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { newUser } from '../../support/api.ts';
import { openShop } from '../../support/licensing.ts';
import { randomFor } from '../random.ts';
import { Caller } from './caller.ts';
import { labRuns, licensedPrograms } from './clients.ts';
import { batchTraffic, fetchTraffic } from './events.ts';
import { startExecutor } from './executor.ts';
import { disposeOfDoubtfulJobs, keyTraffic } from './keys.ts';
import { LONGEST_BORROWING_SECONDS, seatTraffic } from './seats.ts';

const SEATS_OF_PROGRAMS = 36;
const SEATS_FOR_EACH_ACTOR = 4;

async function stock(admin, seatActors) {
  const shop = await openShop(admin, { max_devices: 3, max_borrow_seconds: LONGEST_BORROWING_SECONDS });
  const customer = await shop.newCustomer();
  async function sell(count) {
    const { codes } = await admin.post('/admin/codes', { product_id: shop.product_id, count });
    const seats = [];
    for (const code of codes) seats.push((await customer.post('/authorizations/activate', { code })).authorization_id);
    return { clientId: shop.client_id, customer, token: customer.token, seats };
  }
  async function openPool(seats) {
    const members = [customer, await shop.newCustomer()];
    const member_ids = members.map(({ user_id }) => user_id);
    const { pool_id } = await admin.post('/admin/pools', {
      product_id: shop.product_id,
      name: 'Studio',
      seats,
      member_ids,
    });
    return { pool_id, seats, members };
  }
  const subscribe = async (label) => ({
    label,
    ...(await admin.post('/admin/subscriptions', { label, documents: { v2: label } })),
  });
  const [driven, pool, programs, probed, member, feeds] = await Promise.all([
    sell(seatActors * SEATS_FOR_EACH_ACTOR),
    openPool(Math.ceil(seatActors / 4)),
    sell(SEATS_OF_PROGRAMS),
    sell(1),
    newUser(admin, 'lab', 'member', ['reservations']),
    Promise.all(Array.from({ length: 8 }, (_, n) => subscribe(`feed-${n}`))),
    admin.post('/admin/spaces', { prefix: 'lab/timed/', max_ttl_seconds: 30 }),
    admin.post('/admin/spaces', { prefix: 'lab/rigs/' }),
  ]);
  return { driven, pool, programs, probed, member, feeds };
}

/** `seatActors` and `pauseMs`, which each of them rests between leases, set how hard the servers are driven. */
export async function startTraffic(scope, rig, history, { seed, seatActors, pauseMs }) {
  const stopper = new AbortController();
  scope.teardown(() => stopper.abort());
  const traffic = { history, stopping: stopper.signal };
  const { driven, pool, programs, probed, member, feeds } = await stock(rig.admin, seatActors);
  history.add({ kind: 'pool', pool: pool.pool_id, seats: pool.seats });
  const licensed = licensedPrograms(rig, history, programs);
  await Promise.all([startExecutor(scope, rig, history), ...[rig.gateway, ...licensed].map((each) => each.start())]);

  const actors = (name, count, life, restMs = 0) =>
    Array.from({ length: count }, async (_, n) => {
      const random = randomFor(seed, `${name} ${n}`);
      const caller = new Caller(rig.servers, random);
      while (!traffic.stopping.aborted) {
        await life(caller, random).catch((error) => history.trouble(`The ${name} traffic failed: ${error.stack}`));
        if (restMs) await sleep(restMs);
      }
      caller.close();
    });
  const { runs, ended } = labRuns(rig, traffic, member);
  const working = [
    ended,
    ...actors('seat', seatActors, seatTraffic(traffic, driven, pool), pauseMs),
    // An admin may force a release of any key.
    ...actors('key', 4, keyTraffic(traffic, rig.admin)),
    ...actors('batch', 2, batchTraffic(traffic, feeds)),
    ...actors('fetch', 2, fetchTraffic(traffic, rig.gateway, feeds)),
    ...actors('admin', 1, () => disposeOfDoubtfulJobs(rig).catch(() => sleep(500))),
  ];

  async function stop() {
    stopper.abort();
    await Promise.all([...working, ...licensed.map((each) => each.kill())]);
  }
  return { licensed, runs, probed, member, stop };
}
