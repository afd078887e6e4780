/** The names behind ids, for cells and menus. */

import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import type { Content } from '../../http/pages/html.ts';
import type { Choice } from './controls.ts';
import type { Page } from './page.ts';
import { link, path } from './parts.ts';

/** The newest. An older one shows as its id, and is managed from its own page. */
const NEWEST = { query: { limit: 1000 } };

interface NameLookup {
  readonly choices: Choice[];
  nameOf(id: string): string;
  linkTo(id: string | null): Content;
}

function nameLookup(page: Page, list: 'applications' | 'products', choices: Choice[]): NameLookup {
  const names = new Map(choices);
  const nameOf = (id: string): string => names.get(id) ?? id;
  const mayOpen = page.may(`GET /admin/${list}/:id`);
  return {
    choices: choices.sort(([, a], [, b]) => a.localeCompare(b)),
    nameOf,
    linkTo: (id) => id && (mayOpen ? link(path`/console/${list}/${id}`, nameOf(id)) : nameOf(id)),
  };
}

export async function readApplications(page: Page): Promise<NameLookup> {
  const { applications } = await page.read('GET /admin/applications', NEWEST);
  return nameLookup(
    page,
    'applications',
    applications.map((row) => [row.application_id, row.name]),
  );
}

export async function readProducts(page: Page): Promise<NameLookup> {
  const { products } = await page.read('GET /admin/products', NEWEST);
  const names = products.map(({ name }) => name);
  const shared = new Set(names.filter((name, index) => names.indexOf(name) < index));
  const applications = shared.size > 0 ? await readApplications(page) : undefined;
  return nameLookup(
    page,
    'products',
    products.map(({ product_id, name, application_id }) => [
      product_id,
      shared.has(name) ? `${name} (${applications?.nameOf(application_id)})` : name,
    ]),
  );
}

export async function findUserId(page: Page, name: string): Promise<Outcome<string>> {
  const found = await page.call('GET /admin/users', { query: { name } });
  if (isRefusal(found)) return found;
  return found.users[0]?.user_id ?? refuse('user_not_found', { detail: `No user is named ${name}.` });
}

export const userLink = (id: string | null, name: string | null): Content =>
  id && link(path`/console/users/${id}`, name ?? id);
