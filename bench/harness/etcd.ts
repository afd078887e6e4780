/** The same work as Leasehold's seats, done with etcd's own API (rpc.proto and v3lock.proto), with no authentication. */
import { check } from './bench.ts';
import { type Workload, walker } from './load.ts';
import { seat } from './seats.ts';
import { openGrpc, openHttp } from './wire.ts';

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
  const walk = walker(count);
  const [BY_VALUE, SUCCEEDED] = [numberField(2, 3), numberField(2, 1)];
  return async (connection, connections) => {
    const [{ call, close }, next] = [await openGrpc(port), walk(connection, connections)];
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

export function grantLockRevoke(port: number, count: number): Workload {
  const walk = walker(count);
  const TTL = numberField(1, 120);
  let leases = 0;
  return async (connection, connections) => {
    const [{ call, close }, next] = [await openGrpc(port), walk(connection, connections)];
    const step = async (): Promise<void> => {
      const id = ++leases;
      const name = Buffer.from(`locks/${seat(next()).authorization_id}`);
      const granted = await call('/etcdserverpb.Lease/LeaseGrant', Buffer.concat([TTL, numberField(2, id)]));
      check(afterHeader(granted).indexOf(numberField(2, id)) === 0, granted);
      const locked = await call('/v3lockpb.Lock/Lock', Buffer.concat([bytesField(1, name), numberField(2, id)]));
      check(locked.includes(name), locked);
      const revoked = await call('/etcdserverpb.Lease/LeaseRevoke', numberField(1, id));
      check(revoked.length > 0, revoked);
    };
    return { step, close };
  };
}
