import Type, { type Static } from 'typebox';
import { readPage } from '../db/pages.ts';
import { listOperation } from '../http/operation.ts';
import { FencingToken, Nullable, Paged, Time } from '../http/schemas.ts';
import { LockName } from './requests.ts';
import { lockKey } from './rows.ts';

/** It leaves the holder out, with which anyone could release the lock. */
export const HeldLock = Type.Object({
  name: LockName,
  token: FencingToken,
  value: Nullable(Type.String()),
  granted_at: Time,
  expires_at: Time,
});

export const LockQuery = Paged({ prefix: Type.String({ maxLength: 255 }) });

export const NAME = `substr(key, strpos(key, '/') + 1)`;
export const HELD_COLUMNS = `${NAME} as name, generation as token, value, granted_at, expires_at`;
export const HELD = '(select * from locks where not released and expires_at > (select leasehold_now())) held';

export const listLocks = listOperation({
  route: 'GET /locks',
  summary: 'List the locks that are held now, by name',
  scopes: ['locks'],
  query: LockQuery,
  rows: { locks: HeldLock },
  read(tx, query, { userId }) {
    const where = { 'starts_with(key, ?)': lockKey(userId, query.prefix ?? '') };
    return readPage<Static<typeof HeldLock>>(
      tx,
      { select: `select ${HELD_COLUMNS} from ${HELD}`, where, orderBy: 'key', ascending: true },
      query,
    );
  },
});
