/** What a grant reads and writes besides its lease row: bindings and tombstones. A heartbeat needs none of it. */

import type { BindingFacts } from '../../../machines/lease/events.ts';
import type { Lease } from '../../../machines/lease/lease.ts';
import type { Refusal } from '../../basics/refusals.ts';
import { columns, prepared, type Sql } from '../../db/sql.ts';
import type { Transaction } from '../../db/transaction.ts';
import { noteDevices, type SignInOnDevice } from '../../identity/sign-ins.ts';
import { transferLimitReached } from '../bindings/transfer-limit.ts';
import type { SeatRequest } from './requests.ts';
import { refuseLaterBuild } from './updates.ts';

export interface GrantFacts extends Omit<BindingFacts, 'full'> {
  readonly tombstoned: boolean;
  readonly boundDevices: number | null;
  /** The device is bound under the name that it gave, so its binding needs no write. */
  readonly upToDate: boolean;
  readonly updatesUntil: number | null;
  /** Known only for a transfer to a device that is not bound. */
  readonly transfersBlockedUntil: number | null;
}

/** A grant, and how the window before it ended. */
export interface Tombstone {
  readonly authorizationId: string;
  readonly instanceHash: string;
  readonly deviceHash: string;
  readonly generation: number;
  readonly now: number;
  readonly previousSeenAt: number | null;
  readonly previousEndedAt: number | null;
  readonly previousReleased: boolean;
}

export interface SeatGrant extends Tombstone, SignInOnDevice {
  readonly deviceId: string;
  readonly bindingUpToDate: boolean;
  readonly displaced: string | null | undefined;
  readonly previousDevice: string | null;
}

// One small row for each request, however many devices are bound. The others matter only to a device that is not.
const READ_FACTS = prepared(`
  select own.id is not null as bound, own.id is not null and (name is null or own.renamed or own.device_name = name) is true as "upToDate",
    (select true from tombstones where authorization_id = asked.key and instance_hash = asked.instance)
      is not null as tombstoned,
    case when own.id is null then (select count(*) from bindings where authorization_id = asked.key) end as "boundDevices",
    own.id is null and (
      select true from bindings
      where authorization_id = asked.key and device_hash = (select origin from leases where key = asked.key)
    ) is not null as "previousBound",
    case when own.id is null then (
      select device_hash from bindings where authorization_id = asked.key order by last_used_at, id limit 1
    ) end as "leastRecentlyUsed",
    (select epoch_ms(updates_until) from authorizations where id = asked.key) as "updatesUntil",
    case when own.id is null and asked.instance = '' then epoch_ms(transfers_blocked_until(asked.key)) end
      as "transfersBlockedUntil"
  from unnest($1::text[], $2::text[], $3::text[], $4::text[]) with ordinality asked (key, device, instance, name, position)
    left join bindings own on own.authorization_id = asked.key and own.device_hash = asked.device
  order by asked.position`);

const WRITE_TOMBSTONES = prepared(`
  insert into tombstones (authorization_id, instance_hash, device_hash, generation, granted_at, previous_seen_at,
    previous_ended_at, previous_released)
  select key, instance, device, generation, from_epoch_ms(now), from_epoch_ms(seen_at), from_epoch_ms(ended_at), released
  from unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::float8[], $6::float8[], $7::float8[], $8::boolean[])
    new (key, instance, device, generation, now, seen_at, ended_at, released)`);

const BIND = prepared(`
  insert into bindings (authorization_id, device_hash, device_id, device_name, last_used_at)
  select key, device, device_id, name, from_epoch_ms(now)
  from unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::float8[]) new (key, device, device_id, name, now)
  on conflict (authorization_id, device_hash) do update
    set last_used_at = excluded.last_used_at,
      device_name = coalesce(case when not bindings.renamed then excluded.device_name end, bindings.device_name)`);

const OLD_BINDING = '(select ctid from bindings where authorization_id = old.key and device_hash = old.device)';

const UNBIND = prepared(`
  delete from bindings using unnest($1::text[], $2::text[]) old (key, device)
  where bindings.ctid = ${OLD_BINDING}`);

// The latest holder's last use is on the lease row, and moves to its binding when another device takes over.
const RECORD_LAST_USE = prepared(`
  update bindings set last_used_at = greatest(last_used_at, from_epoch_ms(old.seen_at))
  from unnest($1::text[], $2::text[], $3::float8[]) old (key, device, seen_at)
  where bindings.ctid = ${OLD_BINDING}`);

export async function readGrantFacts(
  sql: Sql,
  requests: SeatRequest[],
): Promise<Map<SeatRequest, GrantFacts | undefined>> {
  const asking = requests.filter(({ kind }) => kind === 'acquire' || kind === 'transfer');
  if (asking.length === 0) return new Map();
  const keys = asking.map(({ body }) => body.authorization_id);
  const names = asking.map((request) => (request.kind === 'acquire' ? request.body.device_name : null));
  const rows = await sql.query<GrantFacts>(READ_FACTS, [
    keys,
    ...columns(asking, ['deviceHash', 'instanceHash']),
    names,
  ]);
  return new Map(asking.map((request, index) => [request, rows[index]]));
}

/** An instance that has been granted may always learn of its lease. A transfer must not unseat anyone for a build that cannot run. */
export function refuseByTerms(request: SeatRequest, facts: GrantFacts): Refusal | undefined {
  if (request.kind === 'acquire' && !facts.tombstoned)
    return refuseLaterBuild(request.body.built_at, facts.updatesUntil);
  if (request.kind !== 'transfer') return undefined;
  const { built_at } = request.body;
  if (facts.transfersBlockedUntil !== null) return transferLimitReached(facts.transfersBlockedUntil);
  return built_at === undefined ? undefined : refuseLaterBuild(built_at, facts.updatesUntil);
}

export function tombstoneOf(before: Lease, { generation, holder, origin }: Lease, now: number): Tombstone {
  return {
    authorizationId: before.key,
    instanceHash: holder as string,
    deviceHash: origin as string,
    generation,
    now,
    previousSeenAt: before.seenAt,
    previousEndedAt: before.expiresAt,
    previousReleased: before.released,
  };
}

export function saveTombstones(tx: Transaction, grants: Tombstone[]): void {
  tx.send(
    WRITE_TOMBSTONES,
    columns(grants, [
      'authorizationId',
      'instanceHash',
      'deviceHash',
      'generation',
      'now',
      'previousSeenAt',
      'previousEndedAt',
      'previousReleased',
    ]),
  );
}

export function saveGrants(tx: Transaction, grants: SeatGrant[]): void {
  if (grants.length === 0) return;
  saveTombstones(tx, grants);
  noteDevices(tx, grants);
  const binding = grants.filter(({ bindingUpToDate }) => !bindingUpToDate);
  if (binding.length > 0)
    tx.send(BIND, columns(binding, ['authorizationId', 'deviceHash', 'deviceId', 'deviceName', 'now']));
  const displacing = grants.filter(({ displaced }) => displaced);
  if (displacing.length > 0) tx.send(UNBIND, columns(displacing, ['authorizationId', 'displaced']));
  const moved = grants.filter(({ previousDevice, deviceHash }) => previousDevice && previousDevice !== deviceHash);
  if (moved.length > 0)
    tx.send(RECORD_LAST_USE, columns(moved, ['authorizationId', 'previousDevice', 'previousSeenAt']));
}
