import cookie from '@fastify/cookie';
import formBody from '@fastify/formbody';
import type { FastifyError, FastifyInstance, FastifyPluginAsync } from 'fastify';
import { REFUSALS, type Refusal } from '../../basics/refusals.ts';
import { refusalForFault } from '../envelope.ts';
import type { View } from './layout.ts';
import { Visit } from './visit.ts';

/** Each handler ends with `visit.show` or `visit.redirect`. */
export interface PageRoute {
  readonly path: string;
  readonly bodyLimitBytes?: number;
  /** A route that has this takes a form with a file. Such a form is costly to read, so this is asked first. */
  mayUpload?(visit: Visit): Promise<boolean>;
  get?(visit: Visit): Promise<void>;
  /** Called only for a form that `visit.form` made for this browser. */
  post?(visit: Visit): Promise<void>;
}

const STALE_FORM: View = {
  title: 'This form has expired',
  lead: 'Nothing was changed. Go back, reload the page and try again. Cookies must be allowed for this site.',
};

/** A refusal as a sentence for a person. */
export function explain({ error, fields, retryAfterSeconds = 0 }: Refusal): string {
  const minutes = Math.ceil(retryAfterSeconds / 60);
  if (error === 'rate_limited') return `Too many wrong attempts. Try again in ${minutes} min.`;
  if (error === 'overloaded') return `${fields.detail ?? 'The server is busy.'} Try again in a moment.`;
  return fields.detail ?? REFUSALS[error][1];
}

function mount(app: FastifyInstance, publicUrl: () => string, page: PageRoute): void {
  for (const [method, serve] of [['GET', page.get] as const, ['POST', page.post] as const]) {
    if (!serve) continue;
    app.route({
      method,
      url: page.path,
      bodyLimit: page.bodyLimitBytes,
      handler: async (request, reply) => {
        const visit = new Visit(request, reply, publicUrl());
        if (request.body instanceof Buffer && (await page.mayUpload?.(visit))) await visit.readUpload(request.body);
        if (method === 'GET' || visit.isFromOwnForm()) {
          await serve(visit);
        } else {
          reply.code(403);
          visit.show(STALE_FORM);
        }
        return reply;
      },
    });
  }
}

/** Serves pages, with cookies, forms, protection from forged posts, and faults shown as pages. */
export function pageRoutes(publicUrl: () => string, pages: readonly PageRoute[]): FastifyPluginAsync {
  return async (app) => {
    app.removeAllContentTypeParsers();
    await app.register(cookie);
    await app.register(formBody);
    app.setErrorHandler<FastifyError>((error, request, reply) => {
      const refusal = refusalForFault(error, request);
      const lead = error.statusCode === 415 ? 'This address takes a form.' : explain(refusal);
      new Visit(request, reply, publicUrl()).show({ title: 'That did not work', lead }, refusal);
    });

    for (const page of pages) if (!page.mayUpload) mount(app, publicUrl, page);
    await app.register(async (uploads) => {
      uploads.addContentTypeParser('multipart/form-data', { parseAs: 'buffer' }, (_request, bytes, done) =>
        done(null, bytes),
      );
      for (const page of pages) if (page.mayUpload) mount(uploads, publicUrl, page);
    });
  };
}
