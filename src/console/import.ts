import type { ImportReport } from '../licensing/import/feature.ts';
import { MAX_CODES, MAX_FILE_BYTES } from '../licensing/import/limits.ts';
import type { Product } from '../licensing/products.ts';
import { isRefusal } from '../refusals.ts';
import type { Control } from './shell/controls.ts';
import { form } from './shell/forms.ts';
import type { Page } from './shell/page.ts';
import { count, empty, facts, panel } from './shell/parts.ts';
import { Reveal, type Screen, type Section } from './shell/section.ts';

const HERE = { label: 'Import codes', path: '/console/import' };

async function show(page: Page): Promise<Screen> {
  const { products } = await page.read<{ products: Product[] }>('GET /admin/products', { query: { limit: 1000 } });
  // The form keeps what was sent, so that a dry run is one click away from the import.
  const sent = (name: string): string => page.visit.field(name);
  const fields: Control[] = [
    {
      name: 'product_id',
      label: 'Product',
      choices: products.map((each) => [each.product_id, each.name]),
      value: sent('product_id'),
    },
    {
      name: 'file',
      label: 'Codes',
      type: 'lines',
      value: sent('file'),
      placeholder: 'code,order_id',
      hint: `Paste a CSV file or a spreadsheet's cells, with the headings: code and, if you have it, order id. Up to ${count(MAX_CODES)} codes.`,
    },
    { name: 'allow_guessable', label: 'Allow guessable codes', type: 'checkbox', value: sent('allow_guessable') },
    { name: 'dry_run', label: 'Dry run: only check', type: 'checkbox', value: sent('file') === '' },
  ];
  return {
    title: HERE.label,
    lead: 'Bring in codes that you have issued elsewhere. If any row is bad, none is imported.',
    body:
      products.length > 0
        ? panel('File', form(page, { action: 'import', label: 'Continue', fields }))
        : empty('No products yet', 'Make the product that the codes are for, and come back.'),
  };
}

async function run(page: Page): Promise<unknown> {
  const query = {
    product_id: page.text('product_id'),
    dry_run: page.checked('dry_run'),
    allow_guessable: page.checked('allow_guessable'),
  };
  const report = await page.call<ImportReport>('POST /admin/codes/import', { query, body: page.visit.field('file') });
  if (isRefusal(report)) return report;
  const summary = facts({
    'New codes': count(report.new_codes),
    'New orders': count(report.new_orders),
    'Imported before': count(report.already_imported),
    'Ignored columns': report.ignored_columns.join(', ') || null,
  });
  const lead = report.dry_run && 'Nothing has changed. Continue below to import these.';
  return new Reveal(panel(report.dry_run ? 'Dry run' : 'Imported', summary, { lead }));
}

export const importPages: Section = {
  roles: ['admin'],
  navigation: [{ ...HERE, group: 'Licensing' }],
  routes: [
    { path: HERE.path, show, actions: { import: { done: 'Every row is good.', run } }, bodyLimitBytes: MAX_FILE_BYTES },
  ],
};
