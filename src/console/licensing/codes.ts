import { Readable } from 'node:stream';
import { stringify } from 'csv-stringify/sync';
import { invalid, isRefusal } from '../../basics/refusals.ts';
import { type Content, type Html, href, html } from '../../http/pages/html.ts';
import type { Code } from '../../licensing/codes/codes.ts';
import { FROM_ACTIVATION } from '../../licensing/import/dates.ts';
import type { QueryOf } from '../shell/calls.ts';
import type { ControlOf } from '../shell/controls.ts';
import { dialog, filters } from '../shell/forms.ts';
import { readProducts } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { badge, code, empty, link, path, secret, table } from '../shell/parts.ts';
import { recordPages } from '../shell/records.ts';
import { type Action, type Download, Reveal, type Screen, type Section } from '../shell/section.ts';
import { day } from '../shell/times.ts';
import { orderLink } from './authorizations.ts';

export const CODES = { label: 'Codes', path: '/console/codes' };
const CSV_PATH = '/console/codes.csv';
const CSV_COLUMNS: (keyof Code)[] = [
  'code',
  'status',
  'product_id',
  'order_id',
  'authorization_id',
  'authorization_status',
  'user_id',
  'created_at',
  'email',
  'ends_at',
];

const filterOf = (page: Page): Pick<QueryOf<'GET /admin/codes'>, 'product_id' | 'order_id' | 'code'> => ({
  product_id: page.query('product_id'),
  order_id: page.query('order_id'),
  code: page.query('code'),
});

const FIELDS = [
  { name: 'count', label: 'How many', type: 'number', value: 1 },
  {
    name: 'order_id',
    label: 'Order',
    optional: true,
    hint: 'Your shop’s order number, by which you can find or refund them.',
  },
] satisfies ControlOf<'POST /admin/codes'>[];

/** Its form names the product in a menu, or as its subject. */
export const issueCodes: Action = {
  done: 'The codes are issued.',
  async run(page) {
    const product_id = page.text('product_id') ?? page.text('subject');
    const order_id = page.text('order_id');
    // The call would give that order's codes again, the used ones too.
    if (order_id && !isRefusal(await page.call('GET /admin/orders/:order_id', { params: { order_id } })))
      return invalid('order_id exists already, so no codes were issued. Search for it to see its codes');
    const issued = await page.call('POST /admin/codes', { body: { product_id, ...page.values(FIELDS) } });
    if (isRefusal(issued)) return issued;
    const file = `data:text/csv,${encodeURIComponent(['code', ...issued.codes, ''].join('\r\n'))}`;
    const advice = html`Each can be redeemed once. <a href="${file}" download="new-codes.csv">Save these as CSV</a>`;
    return new Reveal(secret(advice, issued.codes.join('\n')));
  },
};

export function issueDialog(page: Page, product: string | ControlOf<'POST /admin/codes'>): Html {
  const about = typeof product === 'string' ? { subject: product, fields: FIELDS } : { fields: [product, ...FIELDS] };
  return dialog(page, { action: 'issue', label: 'Issue codes', submit: 'Issue', tone: 'primary', ...about });
}

function redeemer({ authorization_id, user_name, pool_id, status }: Code): Content {
  if (authorization_id) return link(path`/console/authorizations/${authorization_id}`, user_name ?? 'A deleted user');
  return pool_id && status === 'used' ? link(path`/console/pools/${pool_id}`, 'A pool') : null;
}

export async function codeTable(
  page: Page,
  query: QueryOf<'GET /admin/codes'>,
  whenEmpty: Html,
  cursorName?: string,
): Promise<Html> {
  const products = await readProducts(page);
  return table(
    await page.list('GET /admin/codes', { query, cursorName }),
    {
      Code: (row) => [code(row.code), html`<small>Issued ${day(row.created_at)}</small>`],
      Status: (row) => badge(row.status),
      Product: (row) => products.nameOf(row.product_id),
      Order: (row) =>
        row.email ? [orderLink(row.order_id), html`<small>${row.email}</small>`] : orderLink(row.order_id),
      'Redeemed by': redeemer,
      '': (row) => /^\/console\/(codes|orders)/.test(page.here()) && replaceDialog(page, row),
    },
    whenEmpty,
  );
}

async function show(page: Page): Promise<Screen> {
  const filter = filterOf(page);
  const { choices } = await readProducts(page);
  const isNarrowed = Object.values(filter).some(Boolean);
  const whenEmpty = isNarrowed
    ? empty('Nothing matches', 'An order number or a code must be given in full.')
    : empty(
        'No codes yet',
        page.offers('issue') &&
          html`Issue some for a ${link('/console/products', 'product')}, or let your shop do it through the API.`,
      );
  return {
    title: 'Codes',
    lead: 'A customer redeems a code once, and gets an authorization.',
    tools: [
      page.offers('issue') &&
        html`<a class="button secondary" href="${href(CSV_PATH, filter)}">Export ${isNarrowed ? 'these' : 'all'} as CSV</a>`,
      choices.length > 0 &&
        issueDialog(page, { name: 'product_id', label: 'Product', choices, value: filter.product_id }),
    ],
    body: [
      filters<'GET /admin/codes'>(page, [
        { name: 'product_id', label: 'Product', choices: [['', 'Any'], ...choices] },
        { name: 'order_id', label: 'Order' },
        { name: 'code', label: 'Code' },
      ]),
      await codeTable(page, filter, whenEmpty),
    ],
  };
}

/** An import would take an empty cell for a perpetual licence. */
const withEnd = (row: Code): Code => ({ ...row, ends_at: row.ends_at ?? (row.perpetual ? 'never' : FROM_ACTIVATION) });

/** Reads a page only when the browser has taken the one before, and holds no transaction meanwhile. */
async function exportCsv(page: Page): Promise<Download> {
  const read = (cursor?: string) =>
    page.read('GET /admin/codes', { query: { ...filterOf(page), limit: 1000, cursor } });
  const options = { columns: CSV_COLUMNS, escape_formulas: true, quoted_string: true, record_delimiter: 'windows' };
  let found = await read();
  async function* chunks(): AsyncGenerator<string> {
    yield stringify([], { ...options, bom: true, header: true }) + stringify(found.codes.map(withEnd), options);
    while (found.next_cursor) {
      found = await read(found.next_cursor);
      yield stringify(found.codes.map(withEnd), options);
    }
  }
  return { fileName: 'codes.csv', type: 'text/csv; charset=utf-8', content: Readable.from(chunks()) };
}

export const replaceCode: Action = {
  done: 'The code is replaced.',
  async run(page) {
    const [id = ''] = page.subject().id.split(' ');
    const replaced = await page.call('POST /admin/codes/:id/replace', { params: { id } });
    return isRefusal(replaced) ? replaced : new Reveal(secret('Send it to the buyer.', replaced.code));
  },
};

/** A replacement keeps the id, so the subject has the text too. A stale page must not end the code that was just sent. */
const replaceDialog = (page: Page, { code_id, code: text, replaceable }: Code): Content =>
  replaceable &&
  dialog(page, {
    action: 'replace',
    subject: `${code_id} ${text}`,
    label: 'Replace',
    about: text,
    title: `Replace ${text}?`,
    text: 'For a key or an unused code that has leaked. Whoever uses it is signed out, and the licence gets a new one.',
    tone: 'danger',
  });

export const codes: Section = recordPages({
  list: CODES,
  group: 'Licensing',
  showAll: show,
  listActions: { issue: issueCodes, replace: replaceCode },
  supportActions: [],
});

export const codeExport: Section = { roles: ['admin'], routes: [{ path: CSV_PATH, show: exportCsv }] };
