import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { REFUSALS, type Refusal } from '../../basics/refusals.ts';
import { hashSecret, newSecret } from '../../basics/secrets.ts';
import { type Content, type Html, html } from './html.ts';
import { type Brand, layout, pageHeaders, type View } from './layout.ts';
import { hidden } from './parts.ts';

type CookieName = 'sign_in' | 'form' | 'revealed';

/** A page, a download or, with the header `location`, a redirect. */
export interface Answer {
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string | Readable;
}

/** The longest that browsers allow. The server decides when a sign-in ends. */
const COOKIE_SECONDS = 400 * 86_400;
export const FORM_TOKEN = 'form_token';
/** The hidden field that tells one showing of a form from another. */
export const FORM_ID = 'form_id';

class MalformedField extends Error {
  readonly statusCode = 400;
}

function textOf(fields: unknown, name: string): string {
  const value: unknown = Reflect.get(Object(fields), name) ?? '';
  if (typeof value === 'string' && !value.includes('\0')) return value;
  throw new MalformedField(`${name} must be given once, and hold no NUL.`);
}

/** One request for a page, and its answer. A field that is missing reads as empty. */
export class Visit {
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
  readonly #secure: boolean;
  /** Whose page this is, if not Leasehold's. */
  brand: Brand | undefined;
  /** It is sent once the handler has ended. */
  answer: Answer | undefined;

  constructor(request: FastifyRequest, reply: FastifyReply, publicUrl: string) {
    this.request = request;
    this.reply = reply;
    this.#secure = publicUrl.startsWith('https:');
  }

  param(name: string): string {
    return textOf(this.request.params, name);
  }

  query(name: string): string {
    return textOf(this.request.query, name);
  }

  field(name: string): string {
    return textOf(this.request.body, name);
  }

  setField(name: string, value: string): void {
    Reflect.set(Object(this.request.body), name, value);
  }

  file(name: string): File | undefined {
    const value: unknown = Reflect.get(Object(this.request.body), name);
    return value instanceof File && value.name !== '' ? value : undefined;
  }

  /** Turns the bytes of a form that holds a file into its fields. */
  async readUpload(bytes: Buffer<ArrayBuffer>): Promise<void> {
    const headers = { 'content-type': this.request.headers['content-type'] ?? '' };
    const form = await new Response(bytes, { headers }).formData().catch(() => {
      throw new MalformedField('The form could not be read.');
    });
    this.request.body = Object.fromEntries(form);
  }

  cookie(name: CookieName): string | undefined {
    return this.request.cookies[this.#cookieName(name)] || undefined;
  }

  /** With no value, it removes the cookie. */
  setCookie(name: CookieName, value: string | undefined): void {
    this.request.cookies[this.#cookieName(name)] = value;
    this.reply.setCookie(this.#cookieName(name), value ?? '', {
      path: '/',
      httpOnly: true,
      sameSite: 'lax',
      secure: this.#secure,
      maxAge: value ? COOKIE_SECONDS : 0,
    });
  }

  /** Every post must come from a form that was made here. By default it posts to the page's own address. */
  form(content: Content, action: string = this.request.url, encoding?: 'multipart/form-data'): Html {
    if (!this.cookie('form')) this.setCookie('form', newSecret('lhf'));
    const identity = [hidden(FORM_TOKEN, this.#formToken(this.cookie('sign_in'))), hidden(FORM_ID, randomUUID())];
    return html`<form method="post" action="${action}"${encoding && html` enctype="${encoding}"`}>${identity}${content}</form>`;
  }

  isFromOwnSite(): boolean {
    const site = this.request.headers['sec-fetch-site'] ?? 'same-origin';
    return site !== 'cross-site' && site !== 'same-site' && this.cookie('form') !== undefined;
  }

  /** Whether the form was made for this browser while it had that sign-in. */
  hasFormTokenFor(signIn: string | undefined): boolean {
    // Comparing hashes tells nothing of the token by how long it takes.
    return hashSecret(this.field(FORM_TOKEN)) === hashSecret(this.#formToken(signIn));
  }

  /** Gives the page a refusal's status. */
  refuse({ error, retryAfterSeconds }: Refusal): void {
    this.reply.code(REFUSALS[error][0]).server.traffic.countRefusal(error);
    if (retryAfterSeconds) this.reply.header('retry-after', retryAfterSeconds);
  }

  show(view: View, refusal?: Refusal): void {
    if (refusal) this.refuse(refusal);
    this.showDocument(layout(view, this.brand), pageHeaders(view));
  }

  showDocument(document: Html, headers: Answer['headers']): void {
    this.answer = { headers: { ...headers, 'content-type': 'text/html; charset=utf-8' }, body: document.toString() };
  }

  redirect(location: string): void {
    this.answer = { headers: { ...pageHeaders({}), location } };
  }

  send(): FastifyReply {
    if (!this.answer) throw new Error('The page gave no answer');
    const { headers, body } = this.answer;
    if (headers.location) this.reply.code(303);
    return this.reply.headers(headers).send(body);
  }

  /** It covers the sign-in, so a form that was shown to one user never acts as another. */
  #formToken(signIn: string | undefined): string {
    return hashSecret(`${this.cookie('form')} ${signIn}`);
  }

  /** The prefix keeps a neighbouring host from setting the cookie. Browsers take it over HTTPS alone. */
  #cookieName(name: CookieName): string {
    return `${this.#secure ? '__Host-' : ''}leasehold_${name}`;
  }
}
