import Type from 'typebox';
import { isRefusal } from '../../basics/refusals.ts';
import { listOperation, operation } from '../../http/operation.ts';
import { PAGING, Strict } from '../../http/schemas.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { Bed } from './bed.ts';
import { MAX_INVENTORY_BYTES } from './parse.ts';
import { inventoryParser } from './parser.ts';
import { Publication, publish } from './publish.ts';
import { findVersion, type Inventories, listVersions, Version } from './versions.ts';

export const ListedBed = Type.Object({ ...Bed.properties, access: Type.Optional(Type.Array(Type.String())) });

/** A client that sends only JSON wraps the file as `{source}`, which no inventory can be mistaken for. */
function unwrap(body: string): string {
  if (!/^\s*\{\s*"source"\s*:\s*"/.test(body)) return body;
  try {
    const { source, ...others } = JSON.parse(body);
    return typeof source === 'string' && Object.keys(others).length === 0 ? source : body;
  } catch {
    return body;
  }
}

export function inventoryOperations(wakeups: Wakeups, inventories: Inventories) {
  const parse = inventoryParser();
  return [
    operation({
      route: 'PUT /admin/inventory',
      summary: 'Publish the inventory of beds',
      fileType: 'application/yaml',
      body: Type.String({ description: 'The file itself, YAML or JSON, or a JSON object with its text as `source`' }),
      bodyLimitBytes: MAX_INVENTORY_BYTES,
      query: Strict({ dry_run: Type.Optional(Type.Boolean({ description: 'Only show the difference' })) }),
      answer: Publication,
      refusals: ['space_conflict'],
      indexPlans: true,
      async serve(call) {
        const caller = await call.authenticate();
        if (isRefusal(caller)) return caller;
        const source = unwrap(call.body);
        const beds = await parse(source);
        if (isRefusal(beds)) return beds;
        const file = { source, beds, dryRun: call.query.dry_run ?? false };
        return call.transact((tx, { userId }) => publish(tx, wakeups, inventories, { ...file, userId }));
      },
    }),
    operation({
      route: 'GET /admin/inventory',
      summary: 'Show a version of the inventory, by default the latest',
      query: Strict({ version: Type.Optional(Type.Integer({ minimum: 1, maximum: 999_999_999 })) }),
      answer: Type.Object({ ...Version.properties, source: Type.String(), beds: Type.Array(ListedBed) }),
      refusals: ['inventory_not_found'],
      run: (tx, _, { query }) => findVersion(tx, query.version),
    }),
    listOperation({
      route: 'GET /admin/inventory/versions',
      summary: 'List the versions of the inventory',
      query: Strict({ ...PAGING, cursor: Type.Optional(Type.String({ pattern: '^\\d{1,9}$' })) }),
      rows: { versions: Version },
      read: listVersions,
    }),
  ];
}
