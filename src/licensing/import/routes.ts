/** Imports codes that were issued elsewhere. The promise: a file is imported whole or not at all. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { type Call, operation } from '../../http/operation.ts';
import { Id, Name, Nullable, Strict } from '../../http/schemas.ts';
import type { Services } from '../../runtime/services.ts';
import { findProduct } from '../products/products.ts';
import { checkCodes } from './checks.ts';
import { MAX_FILE_BYTES } from './limits.ts';
import { progressWriter, readProgress } from './progress.ts';
import { readSheet } from './sheet.ts';
import { findNewCodes, ordersOf, saveCodes } from './store.ts';

const ImportOptions = Strict({
  product_id: Id,
  dry_run: Type.Optional(Type.Boolean({ description: 'Check everything, and change nothing' })),
  code_column: Type.Optional(
    Type.With(Name, {
      description: 'The heading of the codes. The default is `code`, `key`, `serial number` or the like',
    }),
  ),
  order_column: Type.Optional(
    Type.With(Name, { description: 'The default is `order`, `order id` or the like, if there is one' }),
  ),
  end_column: Type.Optional(
    Type.With(Name, { description: 'The default is `expires`, `valid until` or the like, if there is one' }),
  ),
  email_column: Type.Optional(Type.With(Name, { description: 'The default is `email` or the like, if there is one' })),
  allow_guessable: Type.Optional(Type.Boolean({ description: 'Take short codes and serial numbers too' })),
  progress_id: Type.Optional(Type.String({ ...Id, description: 'Any new id, by which to ask how far it has come' })),
});

const ImportReport = Type.Object({
  dry_run: Type.Boolean(),
  new_codes: Type.Integer(),
  new_orders: Type.Integer(),
  already_imported: Type.Integer(),
  code_column: Type.String(),
  order_column: Nullable(Type.String()),
  end_column: Nullable(Type.String()),
  email_column: Nullable(Type.String()),
  ignored_columns: Type.Array(Type.String()),
});
export type ImportReport = Static<typeof ImportReport>;

/** The file is read and checked before the transaction begins. */
async function importCodes(
  { db }: Services,
  call: Call<string, string, Static<typeof ImportOptions>>,
): Promise<Outcome<ImportReport>> {
  const { product_id, dry_run = false, allow_guessable = false, progress_id } = call.query;
  const caller = await call.authenticate();
  if (isRefusal(caller)) return caller;
  const report = progressWriter(db, progress_id);
  const [read, compared] = dry_run ? [50, 100] : [20, 30];
  const between = (from: number, to: number) => (share: number) => report(from + share * (to - from));
  const sheet = await readSheet(call.body, call.query, between(0, read));
  if (isRefusal(sheet)) return sheet;
  const codes = checkCodes(sheet, allow_guessable);
  if (isRefusal(codes)) return codes;

  return call.transact(async (tx) => {
    const product = await findProduct(tx, product_id);
    if (isRefusal(product)) return product;
    const fresh = await findNewCodes(tx, product_id, codes, between(read, compared));
    if (isRefusal(fresh)) return fresh;
    const refusal = dry_run ? undefined : await saveCodes(tx, product_id, fresh, between(compared, 100));
    const { headings, ignored_columns } = sheet;
    const counts = {
      new_codes: fresh.length,
      new_orders: ordersOf(fresh).size,
      already_imported: codes.length - fresh.length,
    };
    return refusal ?? { dry_run, ...counts, ...headings, code_column: headings.code_column ?? '', ignored_columns };
  });
}

export const importOperations = (services: Services) => [
  operation({
    route: 'POST /admin/codes/import',
    summary: 'Import existing codes from a CSV file, all or none',
    description:
      'A file can have 16 MiB, 50,000 codes and 200,000 lines, a line 32,768 characters, and a code or an order id ' +
      '255. The headings must be within the first 20 lines. A refusal names the first ten bad lines. One import ' +
      'runs at a time, and others wait for it.',
    fileType: 'text/csv',
    handlesRepeats: true,
    body: Type.String({ description: 'The file itself, in UTF-8' }),
    bodyLimitBytes: MAX_FILE_BYTES,
    query: ImportOptions,
    answer: ImportReport,
    refusals: ['product_not_found'],
    serve: (call) => importCodes(services, call),
  }),
  operation({
    route: 'GET /admin/codes/import/:progress_id',
    summary: 'Show how far an import has come',
    answer: Type.Object({ percent: Type.Integer() }),
    run: (tx, _, { params }) => readProgress(tx, params.progress_id),
  }),
];
