/** Seats in use, each with its own user, token and device, and the work that their programs do. */
import { randomUUID } from 'node:crypto';
import { type Bench, check } from './bench.ts';
import { type Workload, walker } from './load.ts';
import type { Leasehold } from './servers.ts';
import { overHttp, type Transport } from './stream.ts';

/** What the program on a seeded seat knows. The SQL below derives the same values. */
export function seat(index: number): {
  token: string;
  authorization_id: string;
  device_id: string;
  instance_id: string;
  lease_id: string;
} {
  const digits = `${index}`.padStart(12, '0');
  return {
    token: `lh_0000000000000000000000000000000${digits}`,
    authorization_id: `auth_000000000000${digits}`,
    device_id: `device00-0000-4000-8000-${digits}`,
    instance_id: `instance-0000-4000-8000-${digits}`,
    lease_id: `00000000-0000-4000-8000-${digits}`,
  };
}

/** The SQL for the hash under which the server stores a secret. */
export const hashed = (text: string): string =>
  `translate(encode(sha256(convert_to(${text}, 'UTF8')), 'base64'), '+/=', '-_')`;

/** Writes `held` seats with an open lease and, after them, `free` seats with none, as activation and acquire would. */
export async function seedSeats(
  bench: Bench,
  { admin, sql }: Leasehold,
  { held, free = 0, ttlSeconds = 120 }: { held: number; free?: number; ttlSeconds?: number },
): Promise<{ application_id: string; product_id: string }> {
  bench.progress(`seeding ${held + free} seats`);
  const { application_id } = await admin.call('POST /admin/applications', {
    body: { name: 'Bench', redirect_uris: [] },
  });
  const { product_id } = await admin.call('POST /admin/products', {
    body: { application_id, name: 'Bench', auth_type: 'device', duration_days: 0 },
  });
  const seats = (from: number, to: number): string =>
    `generate_series(${from}, ${to - 1}) n, lpad(n::text, 12, '0') digits`;
  const [all, running] = [seats(0, held + free), seats(0, held)];
  const derived = (field: keyof ReturnType<typeof seat>): string => `'${seat(0)[field].slice(0, -12)}' || digits`;
  const [key, user] = [derived('authorization_id'), `'usr_000000000000' || digits`];
  const [device, instance] = [derived('device_id'), derived('instance_id')].map((id) => `left(${hashed(id)}, 22)`);

  // The rows are consistent as they are made, so the foreign keys need no checking.
  const insert = (text: string): Promise<unknown> =>
    sql(`set local session_replication_role = replica; insert into ${text}`);
  await Promise.all(
    [
      `users (id, name, folded_name, role) select ${user}, digits, digits, 'customer' from ${all}`,
      `tokens (id, hash, user_id, application_id, scope, name) select 'tok_000000000000' || digits,
         ${hashed(derived('token'))}, ${user}, '${application_id}', 'license:read license:activate', 'bench' from ${all}`,
      `authorizations (id, user_id, application_id, product_id, auth_type, max_devices, starts_at)
         select ${key}, ${user}, '${application_id}', '${product_id}', 'device', 1, now() from ${all}`,
      `orders (id) select 'order-' || digits from ${all}`,
      `order_items (order_id, item_id, product_id, quantity)
         select 'order-' || digits, 'default', '${product_id}', 1 from ${all}`,
      `codes (id, code, folded_code, product_id, order_id, authorization_id)
         select 'code_000000000000' || digits, 'CODE-' || digits, 'CODE' || digits, '${product_id}', 'order-' || digits, ${key}
         from ${all}`,
      `bindings (id, authorization_id, device_hash, device_id, last_used_at)
         select 'bind_000000000000' || digits, ${key}, ${device}, ${derived('device_id')}, now() from ${running}`,
      `tombstones (authorization_id, instance_hash) select ${key}, ${instance} from ${running}`,
    ].map(insert),
  );
  await insert(`leases (key, state, generation, lease_id, holder, origin, granted_at, seen_at, expires_at, released)
    select ${key}, 'leased', 1, (${derived('lease_id')})::uuid, ${instance}, ${device}, at, at,
      at + interval '${ttlSeconds} s', false from leasehold_now() at, ${running}`);
  await insert(`leases (key) select ${key} from ${seats(held, held + free)}`);
  await sql('vacuum analyze');
  await sql('checkpoint');
  return { application_id, product_id };
}

interface LeaseEnvelope {
  readonly data?: { lease_id: string; generation: number; status?: string };
}

export function heartbeats({ port }: Leasehold, held: number, open: Transport = overHttp(port)): Workload {
  const walk = walker(held);
  return async (connection, connections) => {
    const [{ call, close }, next] = [await open(connection), walk(connection, connections)];
    const step = async (): Promise<void> => {
      const { token, authorization_id, device_id, instance_id, lease_id } = seat(next());
      const answer = await call<LeaseEnvelope>('/auth/leases/heartbeat', token, {
        authorization_id,
        device_id,
        instance_id,
        lease_id,
        generation: 1,
      });
      check(answer.data?.lease_id === lease_id, answer);
    };
    return { step, close };
  };
}

export function acquireAndRelease(
  { port }: Leasehold,
  { held, free }: { held: number; free: number },
  open: Transport = overHttp(port),
): Workload {
  const walk = walker(free);
  return async (connection, connections) => {
    const [{ call, close }, next] = [await open(connection), walk(connection, connections)];
    const step = async (): Promise<void> => {
      const { token, authorization_id, device_id } = seat(held + next());
      const instance_id = randomUUID();
      const granted = await call<LeaseEnvelope>('/auth/leases/acquire', token, {
        authorization_id,
        device_id,
        instance_id,
      });
      check(granted.data, granted);
      const { lease_id, generation } = granted.data;
      const released = await call<LeaseEnvelope>('/auth/leases/release', token, {
        authorization_id,
        device_id,
        instance_id,
        lease_id,
        generation,
      });
      check(released.data?.status === 'released', released);
    };
    return { step, close };
  };
}
