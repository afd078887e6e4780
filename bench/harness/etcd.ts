/** The same work as Leasehold's seats and locks, done with etcd's own API (rpc.proto and v3lock.proto), with no authentication. */
import { check } from './bench.ts';
import { type Names, type Workload, walker } from './load.ts';
import { seat } from './seats.ts';
import { openGrpc, openHttp, sharing } from './wire.ts';

/** gRPC's calls share connections, and etcd is faster on a few than with one for each call. */
export const GRPC_SOCKETS = 4;

/** A protobuf field of under 128 bytes, and one that is a whole number. */
const bytesField = (tag: number, value: Buffer): Buffer =>
  Buffer.concat([Buffer.from([tag * 8 + 2, value.length]), value]);
function numberField(tag: number, value: number): Buffer {
  const bytes = [tag * 8];
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push((rest % 128) + 128);
  return Buffer.from([...bytes, rest]);
}

/** Every answer begins with a header field. This is the rest. */
const afterHeader = (answer: Buffer): Buffer => answer.subarray(2 + (answer[1] ?? 0));

function heldKey(index: number): { key: Buffer; holder: Buffer } {
  const { authorization_id, lease_id } = seat(index);
  return { key: Buffer.from(authorization_id), holder: Buffer.from(lease_id) };
}

export async function seedKeys(port: number, count: number): Promise<void> {
  const CONNECTIONS = 50;
  const seed = async (_: unknown, first: number): Promise<void> => {
    const { call, close } = await openGrpc(port);
    for (let index = first; index < count; index += CONNECTIONS) {
      const { key, holder } = heldKey(index);
      await call('/etcdserverpb.KV/Put', Buffer.concat([bytesField(1, key), bytesField(2, holder)]));
    }
    close();
  };
  await Promise.all(Array.from({ length: CONNECTIONS }, seed));
}

/** A durable heartbeat: write the key again if it still names this holder. */
export function compareAndPutOverHttp(port: number, count: number): Workload {
  const walk = walker(count);
  return async (connection, connections) => {
    const [{ post, close }, next] = [await openHttp(port), walk(connection, connections)];
    const step = async (): Promise<void> => {
      const [key, value] = Object.values(heldKey(next())).map((bytes) => bytes.toString('base64'));
      const txn = { compare: [{ key, target: 'VALUE', value }], success: [{ request_put: { key, value } }] };
      const answer = await post<{ succeeded?: boolean }>('/v3/kv/txn', JSON.stringify(txn));
      check(answer.succeeded, answer);
    };
    return { step, close };
  };
}

export function compareAndPutOverGrpc(port: number, count: number): Workload {
  const [walk, open] = [walker(count), sharing(GRPC_SOCKETS, () => openGrpc(port))];
  const [BY_VALUE, SUCCEEDED] = [numberField(2, 3), numberField(2, 1)];
  return async (connection, connections) => {
    const [{ call, close }, next] = [await open(connection), walk(connection, connections)];
    const step = async (): Promise<void> => {
      const { key, holder } = heldKey(next());
      const compare = Buffer.concat([BY_VALUE, bytesField(3, key), bytesField(7, holder)]);
      const put = bytesField(2, Buffer.concat([bytesField(1, key), bytesField(2, holder)]));
      const answer = await call('/etcdserverpb.KV/Txn', Buffer.concat([bytesField(1, compare), bytesField(2, put)]));
      check(afterHeader(answer).indexOf(SUCCEEDED) === 0, answer);
    };
    return { step, close };
  };
}

/** etcd's leases and its own lock. A lock is held under a lease, and ends when it is unlocked or the lease is revoked. */
export interface EtcdLocks {
  grant(lease: number): Promise<void>;
  /** Waits its turn, and gives the key with which to unlock. */
  lock(name: string, lease: number): Promise<string>;
  unlock(key: string): Promise<void>;
  revoke(lease: number): Promise<void>;
  close(): void;
}
type OpenLocks = (worker: number) => Promise<EtcdLocks>;

const LEASE_SECONDS = 120;
let lastLease = 0;

export function locksOverGrpc(port: number): OpenLocks {
  return sharing(GRPC_SOCKETS, async () => {
    const { call, close } = await openGrpc(port);
    const checked = async (method: string, ...fields: Buffer[]): Promise<Buffer> => {
      const answer = await call(method, Buffer.concat(fields));
      check(answer.length > 0, method);
      return afterHeader(answer);
    };
    return {
      grant: async (id) =>
        void (await checked('/etcdserverpb.Lease/LeaseGrant', numberField(1, LEASE_SECONDS), numberField(2, id))),
      lock: async (name, id) =>
        (await checked('/v3lockpb.Lock/Lock', bytesField(1, Buffer.from(name)), numberField(2, id))).toString(
          'utf8',
          2,
        ),
      unlock: async (key) => void (await checked('/v3lockpb.Lock/Unlock', bytesField(1, Buffer.from(key)))),
      revoke: async (id) => void (await checked('/etcdserverpb.Lease/LeaseRevoke', numberField(1, id))),
      close,
    };
  });
}

export function locksOverHttp(port: number): OpenLocks {
  return async () => {
    const { post, close } = await openHttp(port);
    const checked = async (path: string, body: object): Promise<string> => {
      const answer = await post<{ header?: object; key?: string }>(`/v3/${path}`, JSON.stringify(body));
      check(answer.header, answer);
      return atob(answer.key ?? '');
    };
    return {
      grant: async (ID) => void (await checked('lease/grant', { TTL: LEASE_SECONDS, ID })),
      lock: (name, lease) => checked('lock/lock', { name: btoa(name), lease }),
      unlock: async (key) => void (await checked('lock/unlock', { key: btoa(key) })),
      revoke: async (ID) => void (await checked('lease/revoke', { ID })),
      close,
    };
  };
}

/** Each lock has a TTL of its own, as Leasehold's have. */
export function grantLockRevoke(open: OpenLocks, names: Names): Workload {
  return async (connection, connections) => {
    const [{ grant, lock, revoke, close }, next] = [await open(connection), names(connection, connections)];
    const step = async (): Promise<void> => {
      const [lease, name] = [++lastLease, next()];
      await grant(lease);
      const key = await lock(name, lease);
      check(key.startsWith(name), key);
      await revoke(lease);
    };
    return { step, close };
  };
}

/** All of a worker's locks share one lease, as those of a session do in etcd's Go client. */
export function lockAndUnlock(open: OpenLocks, names: Names): Workload {
  return async (connection, connections) => {
    const [{ grant, lock, unlock, close }, next] = [await open(connection), names(connection, connections)];
    const lease = ++lastLease;
    await grant(lease);
    const step = async (): Promise<void> => {
      const name = next();
      const key = await lock(name, lease);
      check(key.startsWith(name), key);
      await unlock(key);
    };
    return { step, close };
  };
}
