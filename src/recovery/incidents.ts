/** The record of each time that the database changed its history or its clock. */
import Type, { type Static } from 'typebox';
import { queryOne, type Sql } from '../db/sql.ts';
import { Id, Nullable, Time } from '../http/schemas.ts';

export const INCIDENT_KINDS = {
  failover: 'A standby was promoted, or the database was restored to a point in time',
  lossless_failover: 'A standby was promoted, and LEASEHOLD_FAILOVER says that nothing was lost',
  rollback: "The database's files went back in time",
  copy: 'The data directory is a copy, and may be an old one',
  restore: 'The database was recovered by command',
  upgrade: 'PostgreSQL was upgraded, and nothing was lost',
  clock_step: "The database's clock was stepped",
} as const;
export type IncidentKind = keyof typeof INCIDENT_KINDS;
export type HistoryChange = Exclude<IncidentKind, 'clock_step'>;

export const Incident = Type.Object({
  incident_id: Id,
  at: Time,
  kind: Type.Enum(Object.keys(INCIDENT_KINDS) as IncidentKind[]),
  step_seconds: Nullable(Type.Number({ description: 'How far the clock went ahead. Negative if it went back' })),
  held_until: Nullable(Type.String({ ...Time, description: 'Until when nothing new was granted' })),
  jobs_in_doubt: Type.Integer(),
});
export type Incident = Static<typeof Incident>;

export const INCIDENT_FIELDS = 'id as incident_id, at, kind, step_seconds, held_until, jobs_in_doubt';

export function recordIncident(
  sql: Sql,
  kind: IncidentKind,
  { step_seconds, held_until, jobs_in_doubt = 0 }: Partial<Incident> = {},
): Promise<Incident> {
  return queryOne(
    sql,
    `insert into incidents (kind, step_seconds, held_until, jobs_in_doubt) values ($1, $2, $3, $4)
     returning ${INCIDENT_FIELDS}`,
    [kind, step_seconds, held_until, jobs_in_doubt],
  );
}
