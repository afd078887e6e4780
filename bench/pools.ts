/** The largest pool as it fills, churns and stays full, what a signed proof adds to a heartbeat, and fence checks. */
import { randomUUID } from 'node:crypto';
import { type Bench, check, figure } from './harness/bench.ts';
import { flatOut, type Workload } from './harness/load.ts';
import { seat, seedSeats } from './harness/seats.ts';
import { ADMIN_TOKEN, startLeasehold } from './harness/servers.ts';
import { openHttp } from './harness/wire.ts';

const CONNECTIONS = 64;

type Send = (action: string, body: object) => Promise<{ error?: string; data?: { proof?: string } }>;

export default async function pools(bench: Bench): Promise<void> {
  const [seats, seconds] = bench.quick ? [1000, 0.5] : [10_000, 2];
  const leasehold = await startLeasehold(bench, { LICENSE_LEASE_TTL_SECONDS: '600' });
  const { port, admin, sql } = leasehold;
  const { product_id } = await seedSeats(bench, leasehold, { held: CONNECTIONS, ttlSeconds: 600 });
  const members = await sql<{ id: string }>(`select id from users where role = 'customer'`);
  const { pool_id } = await admin.call('POST /admin/pools', {
    body: { product_id, name: 'Bench', seats, member_ids: members.map(({ id }) => id) },
  });

  /** Each connection is one member, who also holds a seat of their own. */
  const asMembers =
    (step: (send: Send, ownLease: object) => Promise<void>): Workload =>
    async (connection) => {
      const [{ post, close }, { token, ...own }] = [await openHttp(port), seat(connection)];
      const send: Send = (action, body) =>
        post(`/api/v1/auth/leases/${action}`, JSON.stringify(body), `authorization: Bearer ${token}\r\n`);
      return { step: () => step(send, { ...own, generation: 1 }), close };
    };
  const newInstance = (): object => ({ pool_id, device_id: seat(0).device_id, instance_id: randomUUID() });

  async function fill(count: number): Promise<void> {
    let left = count;
    const workload = asMembers(async (send) => {
      while (left-- > 0) await send('acquire', newInstance()).then((answer) => check(answer.data, answer));
    });
    const workers = await Promise.all(Array.from({ length: CONNECTIONS }, (_, index) => workload(index, CONNECTIONS)));
    await Promise.all(workers.map(({ step, close }) => step().finally(close)));
  }
  const cycle = asMembers(async (send) => {
    const instance = newInstance();
    const granted = await send('acquire', instance);
    const released = await send('release', { ...instance, ...granted.data });
    check(released.data, [granted, released]);
  });
  const refusal = asMembers(async (send) => {
    const answer = await send('acquire', newInstance());
    check(answer.error === 'lease_conflict', answer);
  });
  const heartbeat = (nonce?: string): Workload =>
    asMembers(async (send, ownLease) => {
      const answer = await send('heartbeat', { ...ownLease, nonce });
      check(answer.data && Boolean(answer.data.proof) === Boolean(nonce), answer);
    });
  const fenceCheck: Workload = async (connection) => {
    const { post, close } = await openHttp(port);
    const body = JSON.stringify({ authorization_id: seat(connection).authorization_id, generation: 1 });
    const ask = (): Promise<{ data?: { valid: boolean } }> =>
      post('/api/v1/fence/check', body, `authorization: Bearer ${ADMIN_TOKEN}\r\n`);
    return { step: () => ask().then((answer) => check(answer.data?.valid, answer)), close };
  };

  const rows: Record<string, string | number>[] = [];
  async function measure(work: string, workload: Workload): Promise<void> {
    bench.progress(work);
    await flatOut(workload, CONNECTIONS, seconds / 4);
    const { perSecond } = await flatOut(workload, CONNECTIONS, seconds);
    rows.push({ [`Over HTTP, ${CONNECTIONS} in flight`]: work, 'A second': perSecond });
  }
  await flatOut(heartbeat(), CONNECTIONS, 2 * seconds);
  await measure('Heartbeat with a signed proof', heartbeat(randomUUID()));
  await measure('Fence check', fenceCheck);
  await measure(`Acquire and release in an empty pool of ${figure(seats)}`, cycle);
  await fill(seats * 0.9);
  await measure('The same with nine seats in ten held', cycle);
  await fill(seats * 0.1);
  await measure('Acquire refused by the full pool', refusal);
  bench.report(rows);
}
