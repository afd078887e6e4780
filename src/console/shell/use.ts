/** Which parts an installation uses. The menu and the overview fold the others away. */
import { queryOne, type Sql } from '../../db/sql.ts';

/** A part is in use once any of its tables has a row. A page that is not listed here is always in the menu. */
const PARTS = {
  licences: {
    tables: ['applications'],
    pages: ['authorizations', 'orders', 'codes', 'products', 'applications', 'proof-keys', 'import'],
  },
  pools: { tables: ['pools'], pages: ['pools'] },
  lab: { tables: ['inventories', 'runs'], pages: ['beds', 'queue'] },
  jobs: { tables: ['executors'], pages: ['jobs', 'executors'] },
  // Idle locks are deleted, which raises the floor from where it began.
  locks: { tables: ['locks', 'lock_floor where floor > 2 ^ 32'], pages: ['locks'] },
  subscriptions: { tables: ['subscriptions'], pages: ['subscriptions'] },
  webhooks: { tables: ['webhook_endpoints'], pages: ['webhooks'] },
  providers: { tables: ['providers'], pages: ['providers'] },
};
export type PartsInUse = Readonly<Record<keyof typeof PARTS, boolean>>;

const READ_USE = `select ${Object.entries(PARTS).map(
  ([part, { tables }]) => `${tables.map((table) => `exists (select from ${table})`).join(' or ')} as ${part}`,
)}`;

export const readPartsInUse = (sql: Sql): Promise<PartsInUse> => queryOne(sql, READ_USE);

export function isUnused(path: string, inUse: Readonly<Record<string, boolean>>): boolean {
  return Object.entries(PARTS).some(
    ([part, { pages }]) => !inUse[part] && pages.includes(path.replace('/console/', '')),
  );
}
