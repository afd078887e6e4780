/** An application's name, logo and support contact, which its customers see in place of Leasehold's. */
import type { FastifyInstance } from 'fastify';
import Type from 'typebox';
import { invalid, type Refusal } from '../basics/refusals.ts';
import type { Sql } from '../db/sql.ts';
import type { Brand } from '../http/pages/layout.ts';
import type { PageRoute } from '../http/pages/routes.ts';
import type { Visit } from '../http/pages/visit.ts';
import { Name, Nullable } from '../http/schemas.ts';

export const MAX_LOGO_BYTES: number = 256 * 1024;
export const LOGO_RULE: string = `must be a PNG, JPEG, WebP or SVG file of at most ${MAX_LOGO_BYTES / 1024} KB`;
const LOGOS = '/assets/logos/';

export const SupportContact = Nullable(Type.String({ ...Name, description: 'An email address, a URL or any text' }));
export const Logo = Nullable(Type.String({ description: `In base64. It ${LOGO_RULE}` }));

/** Of a row of `applications`. */
export const BRAND_FIELDS: string = `name, support_contact, '${LOGOS}' || logo_hash as logo_path`;

const IMAGE_STARTS: Readonly<Record<string, RegExp>> = {
  'image/png': /^\x89PNG\r\n/,
  'image/jpeg': /^\xff\xd8\xff/,
  'image/webp': /^RIFF.{4}WEBP/s,
  'image/svg+xml': /^(\xef\xbb\xbf)?\s*(?=<)(?!<!doctype html|<html).*<svg[\s>]/is,
};

function typeOfImage(image: Buffer): string | undefined {
  const start = image.toString('latin1', 0, 4096);
  return Object.entries(IMAGE_STARTS).find(([, pattern]) => pattern.test(start))?.[0];
}

export function refuseBadLogo(logo: Buffer | null | undefined): Refusal | undefined {
  return logo && (logo.length > MAX_LOGO_BYTES || !typeOfImage(logo)) ? invalid(`logo ${LOGO_RULE}`) : undefined;
}

export function serveLogos(app: FastifyInstance, sql: Sql): void {
  app.get<{ Params: { hash: string } }>(`${LOGOS}:hash`, async ({ params }, reply) => {
    const hash = params.hash.replace(/[^0-9a-f]/g, '');
    const [row] = await sql.query<{ logo: Buffer }>('select logo from applications where logo_hash = $1 limit 1', [
      hash,
    ]);
    if (!row) return reply.callNotFound();
    return reply
      .headers({
        'content-type': typeOfImage(row.logo),
        // An SVG file that is opened by itself could otherwise run scripts as this site.
        'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox",
        'x-content-type-options': 'nosniff',
        'cache-control': 'public, max-age=31536000, immutable',
      })
      .send(row.logo);
  });
}

/** The brand of the one enabled application that meets the condition, if there is just one. */
async function findOnlyBrand(sql: Sql, condition: string, values: unknown[] = []): Promise<Brand | undefined> {
  const brands = await sql.query<Brand>(
    `select ${BRAND_FIELDS} from applications where not disabled and ${condition} limit 2`,
    values,
  );
  return brands.length === 1 ? brands[0] : undefined;
}

const USED_BY = `id = any(array(
  select application_id from consents where user_id = $1
  union select application_id from authorizations where user_id = $1
  union select (select application_id from products where id = (select product_id from pools where id = m.pool_id))
    from pool_members m where user_id = $1))`;

export async function findBrandOfUser(sql: Sql, userId: string): Promise<Brand | undefined> {
  return (await findOnlyBrand(sql, USED_BY, [userId])) ?? findOnlyBrand(sql, 'true');
}

/** Whoever is on their way to the console or the command line is no customer. */
async function findBrandOfVisit(sql: Sql, visit: Visit): Promise<Brand | undefined> {
  const clientId = visit.query('client_id');
  if (clientId) return findOnlyBrand(sql, 'client_id = $1', [clientId]);
  return /^\/(console|device)/.test(visit.query('return_to')) ? undefined : findOnlyBrand(sql, 'true');
}

/** Shows a page as that of the application which it names, or else of the only one that there is. */
export function branded(sql: Sql, page: PageRoute): PageRoute {
  const withBrand = (serve: PageRoute['get']): PageRoute['get'] =>
    serve &&
    (async (visit) => {
      visit.brand = await findBrandOfVisit(sql, visit);
      return serve(visit);
    });
  return { ...page, get: withBrand(page.get), post: withBrand(page.post) };
}
