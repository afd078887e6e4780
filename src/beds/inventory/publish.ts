/** Publishing a version. It closes the beds that have gone, reopens those that are back, and frees no lease. */

import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { lockName } from '../../db/locks.ts';
import type { Transaction } from '../../db/transaction.ts';
import { readHoldings } from '../../reservations/context/rows.ts';
import { changeWithdrawals } from '../../reservations/keys/closures.ts';
import { under } from '../../reservations/keys/names.ts';
import { declareSpace, lockSpaces } from '../../reservations/keys/spaces.ts';
import type { Wakeups } from '../../wakeups/wakeups.ts';
import { counted, listed } from '../wording.ts';
import { type Bed, inventoryOf } from './bed.ts';
import { BED_SPACE, bedsOf, prefixOf } from './bed-keys.ts';
import { Difference, differenceBetween } from './difference.ts';
import { prepareCare } from './publish-care.ts';
import { type Inventories, latestVersion } from './versions.ts';

export const Publication = Type.Object({
  version: Type.Integer({ description: 'The latest version, after this call' }),
  published: Type.Boolean({ description: 'False for a dry run, and for the very file that is the latest version' }),
  ...Difference.properties,
  in_use: Type.Array(Type.String(), { description: 'The removed and changed beds that someone holds' }),
  conclusion: Type.String(),
});
type Publication = Static<typeof Publication>;

interface NewVersion {
  readonly source: string;
  readonly beds: readonly Bed[];
  readonly userId: string;
  readonly dryRun: boolean;
}

async function declareBedSpace(tx: Transaction, dryRun: boolean): Promise<Outcome<unknown>> {
  tx.send('savepoint undeclared');
  const space = await declareSpace(tx, { prefix: BED_SPACE }, { unlessDeclared: true });
  if (dryRun) tx.send('rollback to undeclared');
  return space;
}

function conclude({ beds, dryRun }: NewVersion, outcome: Omit<Publication, 'conclusion'>): string {
  const { version, published, added, changed, removed, in_use } = outcome;
  if (!published && !dryRun) return `This file is already version ${version}, so nothing was published.`;
  const start = dryRun ? 'Nothing was published. This file has' : `Published version ${version}, with`;
  const counts = `${added.length} added, ${changed.length} changed, ${removed.length} removed`;
  const kept = in_use.length > 0 ? ` Whoever holds ${listed(in_use)} keeps the lease.` : '';
  return `${start} ${counted(beds.length, 'bed')}: ${counts}.${kept}`;
}

export async function publish(
  tx: Transaction,
  wakeups: Wakeups,
  inventories: Inventories,
  file: NewVersion,
): Promise<Outcome<Publication>> {
  const { source, beds, userId, dryRun } = file;
  lockName(tx, 'inventory');
  const latest = await latestVersion(tx);
  const space = await declareBedSpace(tx, dryRun);
  if (isRefusal(space)) return space;
  const saveCare = await prepareCare(tx, beds);
  if (isRefusal(saveCare)) return saveCare;

  const difference = differenceBetween(await inventories.read(tx, latest), inventoryOf(latest + 1, beds));
  const same = await tx.query('select from inventories where version = $1 and source = $2', [latest, source]);
  const published = !dryRun && same.length === 0;
  const version = published ? latest + 1 : latest;
  if (published) {
    tx.send('insert into inventories (version, published_by, source, bed_count, beds) values ($1, $2, $3, $4, $5)', [
      version,
      userId,
      source,
      beds.length,
      JSON.stringify(beds),
    ]);
  }
  // The same file may name a user who has been created anew.
  if (!dryRun) {
    lockSpaces(tx, [BED_SPACE]);
    saveCare();
    changeWithdrawals(tx, wakeups, {
      space: BED_SPACE,
      withdraw: difference.removed.map(prefixOf),
      restore: difference.added.map(prefixOf),
      reason: `the bed was removed in version ${version} of the inventory.`,
    });
  }

  const touched = [...difference.removed, ...difference.changed.map(({ name }) => name)];
  const held = await readHoldings(tx, touched.map(prefixOf).map(under), 1);
  const outcome = { version, published, ...difference, in_use: bedsOf(held.map(({ key }) => key)) };
  return { ...outcome, conclusion: conclude(file, outcome) };
}
