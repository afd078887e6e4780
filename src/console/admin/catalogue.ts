/** The names behind ids, for cells and menus. */

import { isRefusal, type Outcome, refuse } from '../../basics/refusals.ts';
import type { Content } from '../../http/pages/html.ts';
import type { Application } from '../../identity/applications.ts';
import type { User } from '../../identity/users.ts';
import type { Product } from '../../licensing/products/products.ts';
import type { Choice } from '../shell/controls.ts';
import type { Page } from '../shell/page.ts';
import { link, path } from '../shell/parts.ts';

/** The newest. An older one shows as its id, and is managed from its own page. */
const query = { limit: 1000 };

export interface Catalogue {
  readonly choices: Choice[];
  nameOf(id: string): string;
  linkTo(id: string | null): Content;
}

function catalogue(list: string, choices: Choice[]): Catalogue {
  const names = new Map(choices);
  return {
    choices: choices.sort(([, a], [, b]) => a.localeCompare(b)),
    nameOf: (id) => names.get(id) ?? id,
    linkTo: (id) => id && link(path`/console/${list}/${id}`, names.get(id) ?? id),
  };
}

export async function readApplications(page: Page): Promise<Catalogue> {
  const { rows } = await page.list<Application>('GET /admin/applications', 'applications', { query }, 'all');
  return catalogue(
    'applications',
    rows.map((row) => [row.application_id, row.name]),
  );
}

export async function readProducts(page: Page): Promise<Catalogue> {
  const { rows } = await page.list<Product>('GET /admin/products', 'products', { query }, 'all');
  return catalogue(
    'products',
    rows.map((row) => [row.product_id, row.name]),
  );
}

export async function findUserId(page: Page, name: string): Promise<Outcome<string>> {
  const found = await page.call<{ users: User[] }>('GET /admin/users', { query: { name } });
  if (isRefusal(found)) return found;
  return found.users[0]?.user_id ?? refuse('user_not_found', { detail: `No user is named ${name}.` });
}

export const userLink = (id: string | null, name: string | null): Content =>
  id && link(path`/console/users/${id}`, name ?? id);
