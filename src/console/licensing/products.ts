import { type Html, href, html } from '../../http/pages/html.ts';
import type { Product } from '../../licensing/products/products.ts';
import type { BodyOf } from '../shell/calls.ts';
import type { ControlOf } from '../shell/controls.ts';
import { dialog } from '../shell/forms.ts';
import { readApplications } from '../shell/names.ts';
import type { Page } from '../shell/page.ts';
import { code, empty, facts, link, panel, path, plural, table } from '../shell/parts.ts';
import { createAction, editAction, editDialog, recordPages } from '../shell/records.ts';
import type { Screen, Section } from '../shell/section.ts';
import { day, duration } from '../shell/times.ts';
import { authorizationTable } from './authorizations.ts';
import { issueCodes, issueDialog } from './codes.ts';

const LIST = { label: 'Products', path: '/console/products' };
const KINDS = { device: 'One device at a time', account: 'Any device of the account' };

const termOf = ({ duration_days }: Product): string =>
  duration_days === 0 ? 'Perpetual' : plural(duration_days, 'day');

const fields = (product?: Product) =>
  [
    { name: 'name', label: 'Name', value: product?.name },
    { name: 'auth_type', label: 'Runs on', choices: Object.entries(KINDS), value: product?.auth_type },
    {
      name: 'duration_days',
      label: 'Days',
      type: 'number',
      value: product?.duration_days ?? 0,
      hint: 'Counted from activation. 0 is for good.',
    },
    {
      name: 'max_devices',
      label: 'Devices',
      type: 'number',
      value: product?.max_devices ?? 1,
      hint: 'How many may be bound.',
    },
    {
      name: 'features',
      label: 'Features',
      optional: true,
      value: product?.features.join(' '),
      hint: 'Names that your program looks for, with spaces between.',
    },
    {
      name: 'trial_days',
      label: 'Trial length',
      type: 'number',
      optional: true,
      value: product?.trial_days || null,
      hint: 'In days. Leave it empty to offer no trial.',
    },
    {
      name: 'max_borrow_seconds',
      label: 'Longest borrowing',
      type: 'number',
      optional: true,
      value: product?.max_borrow_seconds || null,
      hint: 'How many seconds a seat may be taken offline for. A day has 86400.',
    },
    {
      name: 'grace_days',
      label: 'Grace',
      type: 'number',
      optional: true,
      value: product?.grace_days || null,
      hint: 'How many days a licence runs on past its end.',
    },
    {
      name: 'max_transfers',
      label: 'Transfers',
      type: 'number',
      optional: true,
      value: product?.max_transfers,
      hint: 'How often in 30 days a licence may move to a new device. Empty is no limit.',
    },
  ] satisfies ControlOf<'POST /admin/products' | 'PATCH /admin/products/:id'>[];

function bodyOf(page: Page): Omit<BodyOf<'POST /admin/products'>, 'application_id'> {
  const {
    features,
    trial_days = 0,
    max_borrow_seconds = 0,
    grace_days = 0,
    max_transfers = null,
    ...others
  } = page.values(fields());
  return {
    ...others,
    features: features?.match(/[^\s,]+/g) ?? [],
    trial_days,
    max_borrow_seconds,
    grace_days,
    max_transfers,
  };
}

/** Its form names the application in a menu, or as its subject. */
export const createProduct = createAction(
  'POST /admin/products',
  (page) => ({ application_id: page.text('application_id') ?? page.text('subject'), ...bodyOf(page) }),
  { list: LIST, idField: 'product_id', done: 'The product is made. Next, issue codes for it.' },
);

export function productDialog(page: Page, application: string | ControlOf<'POST /admin/products'>): Html {
  const about =
    typeof application === 'string'
      ? { subject: application, fields: fields() }
      : { fields: [application, ...fields()] };
  return dialog(page, { action: 'product', label: 'New product', submit: 'Create', tone: 'primary', ...about });
}

export async function productTable(page: Page, application_id: string | undefined, whenEmpty: Html): Promise<Html> {
  const applications = await readApplications(page);
  return table(
    await page.list('GET /admin/products', { query: { application_id } }),
    {
      Name: (row) => link(path`/console/products/${row.product_id}`, row.name),
      Application: (row) => applications.nameOf(row.application_id),
      'Runs on': (row) => KINDS[row.auth_type],
      Term: termOf,
      Devices: (row) => (row.auth_type === 'account' ? null : row.max_devices),
    },
    whenEmpty,
  );
}

async function showAll(page: Page): Promise<Screen> {
  const { choices } = await readApplications(page);
  const advice = html`A product is what a code buys: a term and a number of devices for an ${link('/console/applications', 'application')}.`;
  return {
    title: 'Products',
    lead: 'What you sell, and on which terms.',
    tools: choices.length > 0 && productDialog(page, { name: 'application_id', label: 'Application', choices }),
    body: await productTable(page, undefined, empty('No products yet', advice)),
  };
}

async function showOne(page: Page): Promise<Screen> {
  const product = await page.read('GET /admin/products/:id', { params: page.id() });
  const { product_id, name } = product;
  const text =
    'Features, borrowing, grace and transfers change for everyone. Days and devices change only for later activations.';
  const sold = await authorizationTable(
    page,
    { product_id },
    empty('None yet', 'Issue codes, and send them to your customers.'),
  );
  return {
    title: name,
    parent: LIST,
    tools: [
      editDialog(page, name, fields(product), text),
      html`<a class="button secondary" href="${href('/console/codes', { product_id })}">See codes</a>`,
      issueDialog(page, product_id),
    ],
    body: [
      panel(
        'Details',
        facts({
          Application: (await readApplications(page)).linkTo(product.application_id),
          'Runs on': KINDS[product.auth_type],
          Term: termOf(product),
          Devices: product.auth_type !== 'account' && product.max_devices,
          Features: product.features.length > 0 && code(product.features.join(' ')),
          Trial: product.trial_days > 0 && plural(product.trial_days, 'day'),
          Borrowing: product.max_borrow_seconds > 0 && `Up to ${duration(product.max_borrow_seconds * 1000)}`,
          Grace: product.grace_days > 0 && plural(product.grace_days, 'day'),
          Transfers: product.max_transfers !== null && `${product.max_transfers} in 30 days`,
          Created: day(product.created_at),
          'Product id': code(product_id),
        }),
      ),
      panel('Authorizations', sold),
    ],
  };
}

export const products: Section = recordPages({
  list: LIST,
  group: 'Licensing',
  showAll,
  listActions: { product: createProduct },
  showOne,
  actions: {
    issue: issueCodes,
    edit: editAction('PATCH /admin/products/:id', bodyOf),
  },
});
