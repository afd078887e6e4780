/** The look-up tables, each from the descriptions that the code keeps beside its subject. */
import { Registry } from 'prom-client';
import { REFUSALS } from '../../src/basics/refusals.ts';
import { BED_FIELDS } from '../../src/beds/inventory/fields.ts';
import { backupFailingGauge } from '../../src/db/daily-backups.ts';
import { SCOPES } from '../../src/http/caller.ts';
import { ROLE_SCOPES, ROLES, SCOPE_MEANINGS } from '../../src/identity/roles.ts';
import { backlogGauges } from '../../src/monitoring/backlog.ts';
import { UNAVAILABLE_REASONS } from '../../src/reservations/rules/reasons.ts';
import type { Services } from '../../src/runtime/services.ts';
import { fieldNames, REQUESTS } from '../../src/seat-helper/requests.ts';
import type { Variables } from '../../src/settings/variables.ts';
import { EVENT_SCHEMAS } from '../../src/webhooks/event-schemas.ts';
import type { Schema } from './fields.ts';
import { code, codes, sentence, table } from './markdown.ts';

export function refusalTable(): string {
  const rows = Object.entries(REFUSALS).map(([name, [status, meaning]]) => [code(name), `${status}`, meaning]);
  return table(['Code', 'Status', 'Meaning'], rows);
}

export function variableTable(variables: Variables): string {
  const rows = Object.entries(variables).map(([name, [fallback, meaning]]) => [code(name), fallback, meaning]);
  return table(['Variable', 'Default', 'Meaning'], rows);
}

export function scopeTable(): string {
  const rows = SCOPES.map((scope) => [
    code(scope),
    SCOPE_MEANINGS[scope],
    ...ROLES.map((role) => (ROLE_SCOPES[role].includes(scope) ? 'yes' : '')),
  ]);
  return table(['Scope', 'Allows', ...ROLES.map(code)], rows);
}

export function eventTable(): string {
  const rows = Object.entries<Schema>(EVENT_SCHEMAS).map(([type, { description = '', properties = {} }]) => [
    code(type),
    description,
    codes(Object.keys(properties)),
  ]);
  return table(['`type`', 'When', 'Fields of `data`'], rows);
}

function meaningTable(heading: string, meanings: Record<string, string>): string {
  const rows = Object.entries(meanings).map(([name, meaning]) => [code(name), meaning]);
  return table([heading, 'Meaning'], rows);
}

export const bedFieldTable = (): string => meaningTable('Field', BED_FIELDS);
export const unavailableTable = (): string => meaningTable('`reason`', UNAVAILABLE_REASONS);

export function helperRequestTable(): string {
  const rows = Object.entries(REQUESTS).map(([name, each]) => [code(name), codes(fieldNames(each)), each.summary]);
  return table(['`do`', 'Fields', 'What it does'], rows);
}

export function metricTables({ db, metrics }: Services): Record<'process-metrics' | 'database-metrics', string> {
  const ofDatabase = new Registry();
  backlogGauges(db, ofDatabase);
  // Only a server with a private cluster has this one.
  const ofCluster = new Registry();
  backupFailingGauge(ofCluster);
  const all = [metrics, ofCluster]
    .flatMap((registry) => registry.getMetricsAsArray())
    .filter(({ name }) => name.startsWith('leasehold_'))
    .sort((one, other) => one.name.localeCompare(other.name, 'en'));
  const series = (readFromDatabase: boolean): string =>
    table(
      ['Series', 'Type', 'Meaning'],
      all
        .filter(({ name }) => Boolean(ofDatabase.getSingleMetric(name)) === readFromDatabase)
        .map(({ name, type, help }) => [code(name), `${type}`, sentence(help)]),
    );
  return { 'process-metrics': series(false), 'database-metrics': series(true) };
}
