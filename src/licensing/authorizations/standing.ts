/** How the terms of an authorization or a pool stand now, as SQL on its row. */
import Type from 'typebox';
import { Nullable, Time } from '../../http/schemas.ts';

const NOW = '(select leasehold_now())';

export const STANDING = {
  in_grace: Type.Boolean({ description: 'It is past its end, and runs on until `grace_until`' }),
  grace_until: Nullable(Time),
  updates_until: Nullable(Type.String({ ...Time, description: 'The latest `built_at` that it covers' })),
};

const graceEnd = (row: string, trial: string): string =>
  `case when ${row}.expires_at <= ${NOW} then grace_end(${row}.product_id, ${row}.expires_at, ${trial}) end`;

export const hasLapsed = (row: string, trial = 'false'): string => `${graceEnd(row, trial)} <= ${NOW}`;

export function standingFields(row: string, isActive: string, trial = 'false'): string {
  const inGrace = `(${isActive} and ${graceEnd(row, trial)} > ${NOW}) is true`;
  return `${inGrace} as in_grace, case when ${inGrace} then ${graceEnd(row, trial)} end as grace_until, ${row}.updates_until`;
}
