import cookie from '@fastify/cookie';
import formBody from '@fastify/formbody';
import type { FastifyError, FastifyInstance, FastifyPluginAsync } from 'fastify';
import { REFUSALS, type Refusal } from '../../basics/refusals.ts';
import type { Sql } from '../../db/sql.ts';
import { declaredBytes } from '../body-budget.ts';
import { refusalForFault } from '../envelope.ts';
import { BODY_LIMIT_BYTES } from '../server.ts';
import { FormStore } from './form-store.ts';
import { html } from './html.ts';
import { postOnce } from './once.ts';
import { FORM_TOKEN, Visit } from './visit.ts';

interface PageServices {
  readonly db: Sql;
  publicUrl(): string;
}

/** Each handler ends with `visit.show` or `visit.redirect`. */
export interface PageRoute {
  readonly path: string;
  readonly bodyLimitBytes?: number;
  readonly takesFile?: boolean;
  /** A form with a file, or past the usual limit, is costly to read, so it is read only for those whom this allows. */
  mayUpload?(visit: Visit): Promise<boolean>;
  get?(visit: Visit): Promise<void>;
  /** Called only for a form that `visit.form` made for this browser, and not again once it has acted. */
  post?(visit: Visit): Promise<void>;
  /** Its form acts for nobody, so it still works after the browser has signed in in another tab. */
  readonly signsIn?: boolean;
}

function showExpiredForm(visit: Visit, page: PageRoute): void {
  visit.reply.code(403);
  visit.show({
    title: 'This form has expired',
    lead: 'Nothing was changed. You may have signed in or out in another tab. Cookies must be allowed for this site.',
    body: html`<a class="button" href="${page.get ? visit.request.url : '/console'}">Start again</a>`,
  });
}

/** A refusal as a sentence for a person. */
export function explain({ error, fields, retryAfterSeconds = 0 }: Refusal): string {
  const minutes = Math.ceil(retryAfterSeconds / 60);
  const wait = minutes > 90 ? `${Math.ceil(minutes / 60)} h` : `${minutes} min`;
  if (error === 'rate_limited') return `Too many wrong attempts. Try again in ${wait}.`;
  if (error === 'overloaded') return `${fields.detail ?? 'The server is busy.'} Try again in a moment.`;
  return fields.detail ?? REFUSALS[error][1];
}

async function post(store: FormStore, visit: Visit, page: PageRoute): Promise<void> {
  const { body } = visit.request;
  if (body instanceof Buffer) await visit.readUpload(body);
  if (!visit.isFromOwnSite() || !visit.field(FORM_TOKEN)) return showExpiredForm(visit, page);
  // A repeat is answered before its token is checked, since the first post may have changed the sign-in.
  return postOnce(store, visit, async () => {
    const isOwn = visit.hasFormTokenFor(visit.cookie('sign_in')) || (page.signsIn && visit.hasFormTokenFor(undefined));
    return isOwn ? page.post?.(visit) : showExpiredForm(visit, page);
  });
}

function mount(app: FastifyInstance, { db, publicUrl }: PageServices, page: PageRoute): void {
  const store = new FormStore(db);
  const handlers = [
    ['GET', page.get],
    ['POST', page.post && ((visit: Visit) => post(store, visit, page))],
  ] as const;
  for (const [method, serve] of handlers) {
    if (!serve) continue;
    app.route({
      method,
      url: page.path,
      bodyLimit: page.bodyLimitBytes,
      onRequest: async (request, reply) => {
        const isCostly = method === 'POST' && (page.takesFile || declaredBytes(request) > BODY_LIMIT_BYTES);
        if (!page.mayUpload || !isCostly) return;
        const visit = new Visit(request, reply, publicUrl());
        if (await page.mayUpload(visit)) return;
        showExpiredForm(visit, page);
        return visit.send();
      },
      handler: async (request, reply) => {
        const visit = new Visit(request, reply, publicUrl());
        await serve(visit);
        return visit.send();
      },
    });
  }
}

/** Serves pages, with cookies, forms, protection from forged posts, and faults shown as pages. */
export function pageRoutes(services: PageServices, pages: readonly PageRoute[]): FastifyPluginAsync {
  return async (app) => {
    app.removeAllContentTypeParsers();
    await app.register(cookie);
    await app.register(formBody);
    app.setErrorHandler<FastifyError>((error, request, reply) => {
      const refusal = refusalForFault(error, request);
      const lead = error.statusCode === 415 ? 'This address takes a form.' : explain(refusal);
      const visit = new Visit(request, reply, services.publicUrl());
      visit.show({ title: 'That did not work', lead }, refusal);
      visit.send();
    });

    for (const page of pages) if (!page.takesFile) mount(app, services, page);
    await app.register(async (uploads) => {
      uploads.addContentTypeParser('multipart/form-data', { parseAs: 'buffer' }, (_request, bytes, done) =>
        done(null, bytes),
      );
      for (const page of pages) if (page.takesFile) mount(uploads, services, page);
    });
  };
}
