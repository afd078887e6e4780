import { randomUUID } from 'node:crypto';
import { invalid, isRefusal, refuse } from '../../basics/refusals.ts';
import { UPLOAD_SCRIPT } from '../../http/pages/assets.ts';
import { type Content, type Html, html } from '../../http/pages/html.ts';
import { hidden, problem } from '../../http/pages/parts.ts';
import { explain } from '../../http/pages/routes.ts';
import { textOfFile } from '../../http/text-file.ts';
import { COLUMNS } from '../../licensing/import/headings.ts';
import { FILE_TOO_LARGE, MAX_CODES, MAX_FILE_BYTES } from '../../licensing/import/limits.ts';
import { problemLines } from '../../licensing/import/problems.ts';
import type { QueryOf } from '../shell/calls.ts';
import { type Choice, type Control, control } from '../shell/controls.ts';
import { readProducts } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { count, empty, facts, panel, path } from '../shell/parts.ts';
import { type Action, Report, type Screen, type Section } from '../shell/section.ts';

const HERE = { label: 'Import codes', path: '/console/import' };

const PRODUCT = { name: 'product_id', label: 'Product' } as const;
const OPTIONS = [
  { name: 'code_column', label: 'Heading of the codes', optional: true, placeholder: 'code, key or the like' },
  { name: 'order_column', label: 'Heading of the order ids', optional: true, placeholder: 'order id or the like' },
  { name: 'end_column', label: 'Heading of the ends', optional: true, placeholder: 'expires or the like' },
  { name: 'email_column', label: 'Heading of the email addresses', optional: true, placeholder: 'email or the like' },
  { name: 'allow_guessable', label: 'Allow guessable codes', type: 'checkbox' },
] satisfies Control<keyof QueryOf<'POST /admin/codes/import'>>[];

const PICKER = html`<div class="field">
  <label for="file">CSV file</label>
  <input id="file" name="file" type="file" required aria-describedby="file-note"
    data-max-bytes="${MAX_FILE_BYTES}" data-too-large="${FILE_TOO_LARGE}">
  <small id="file-note">As a spreadsheet saves it (CSV UTF-8), with headings and up to ${count(MAX_CODES)} codes.</small>
</div>`;

/** It keeps what was sent, so that a dry run is one click away from the import. A refused file has to be corrected first. */
function importForm({ visit, failure }: Page, products: Choice[]): Html {
  const field = (each: Control): Html => control(each.name, each, { sent: visit.field(each.name) });
  // An import cannot be undone, so of several products none is chosen unasked.
  const choices: Choice[] = products.length > 1 ? [['', 'Choose one'], ...products] : products;
  const progressId = randomUUID();
  const form = visit.form(
    html`${field({ ...PRODUCT, choices })}${PICKER}${OPTIONS.map(field)}
      ${hidden('progress_id', progressId)}
      <p class="notice problem" role="alert" data-no-answer hidden>No answer came, or the file has changed. Choose it again: it is safe to repeat an import.</p>
      <progress max="100" aria-label="Progress" data-address="${path`/console/import/${progressId}`}" hidden></progress>
      <div class="tools">
        <button name="action" value="dry_run" class="secondary">Dry run</button>
        <button name="action" value="import">Import</button>
      </div>`,
    HERE.path,
    'multipart/form-data',
  );
  const keepsFile = !failure && visit.field('action') === 'dry_run';
  return html`<div ${keepsFile && 'data-keeps-file'}>${form}</div><script type="module" src="${UPLOAD_SCRIPT.path}"></script>`;
}

/** It takes the failure, which the page would show as one long paragraph. */
function problems(page: Page): Content {
  const { failure } = page;
  page.failure = undefined;
  const labelOf = (option: string): string => `“${OPTIONS.find(({ name }) => name === option)?.label}”`;
  return failure && problem(problemLines(explain(failure), labelOf).map((line) => html`${line}<br>`));
}

async function show(page: Page): Promise<Screen> {
  const { choices: products } = await readProducts(page);
  const form = importForm(page, products);
  return {
    title: HERE.label,
    lead: 'Bring in codes that you have issued elsewhere. If any row is bad, none is imported.',
    body:
      products.length > 0
        ? [problems(page), panel('File', form)]
        : empty('No products yet', 'Make the product that the codes are for, and come back.'),
  };
}

async function showProgress(page: Page): Promise<Screen> {
  const params = { progress_id: page.visit.param('progress_id') };
  const { percent } = await page.read('GET /admin/codes/import/:progress_id', { params });
  const body = html`<progress max="100" value="${percent}" aria-label="Progress"></progress>`;
  return { title: 'Progress', parent: HERE, body };
}

async function send(page: Page, dry_run: boolean): Promise<unknown> {
  const file = page.visit.file('file');
  if (!file) return invalid('Choose a file.');
  if (file.size > MAX_FILE_BYTES) return refuse('payload_too_large', { detail: FILE_TOO_LARGE });
  const body = textOfFile(new Uint8Array(await file.arrayBuffer()));
  if (isRefusal(body)) return body;
  const report = await page.call('POST /admin/codes/import', {
    query: { ...page.values([PRODUCT, ...OPTIONS]), progress_id: page.text('progress_id'), dry_run },
    body,
  });
  if (isRefusal(report)) return report;
  const summary = facts({
    'New codes': count(report.new_codes),
    'New orders': count(report.new_orders),
    'Imported before': count(report.already_imported),
    'Columns read': COLUMNS.map((column) => report[column])
      .filter(Boolean)
      .join(', '),
    'Ignored columns': report.ignored_columns.join(', ') || null,
    Product: (await readProducts(page)).linkTo(page.visit.field(PRODUCT.name)),
  });
  return new Report(panel(file.name, summary));
}

const actions: Record<string, Action> = {
  dry_run: { done: 'Every row is good. This was a dry run: nothing was imported.', run: (page) => send(page, true) },
  import: { done: 'The file is imported.', run: (page) => send(page, false) },
};

export const importPages: Section = {
  roles: ['admin'],
  navigation: [{ ...HERE, group: 'Licensing' }],
  routes: [
    // With room for the other fields.
    { path: HERE.path, show, actions, takesFile: true, bodyLimitBytes: MAX_FILE_BYTES + 65_536 },
    { path: `${HERE.path}/:progress_id`, show: showProgress },
  ],
};
