import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import type { FormStore } from '../../http/pages/form-store.ts';
import { href } from '../../http/pages/html.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Visitor } from '../../identity/browsers.ts';
import type { Services } from '../../runtime/services.ts';
import type { AnswerOf, Arguments, CallName, RowOf } from './calls.ts';
import type { Control, Values } from './controls.ts';
import type { AnyRequest, CallOptions, LocalApi } from './local-api.ts';
import type { Section } from './section.ts';

export const PAGE_SIZE = 25;

/** Ends a page that cannot be shown. */
export class Refused extends Error {
  readonly refusal: Refusal;

  constructor(refusal: Refusal) {
    super(refusal.error);
    this.refusal = refusal;
  }
}

export interface Site {
  readonly services: Services;
  readonly api: LocalApi;
  readonly store: FormStore;
  readonly sections: readonly Section[];
}

interface ListOptions extends CallOptions {
  /** The field of the page's query that keeps its place in this list. The default is `cursor`. */
  readonly cursorName?: string;
}

/** One request from someone who is signed in. */
export class Page {
  readonly site: Site;
  readonly visit: Visit;
  readonly visitor: Visitor;
  /** The database's time, in epoch milliseconds. */
  readonly now: number;
  /** Why the form that was just sent did not work. The form takes it, to show it; if none does, the page shows it. */
  failure: Refusal | undefined;
  /** The controls of each form that the page has made so far, by the form's id. */
  readonly forms = new Map<string, readonly Control[]>();

  readonly #allowedActions: readonly string[] | undefined;

  constructor(site: Site, visit: Visit, visitor: Visitor, now: number, supportActions?: readonly string[]) {
    this.#allowedActions = visitor.role === 'support' ? supportActions : undefined;
    this.site = site;
    this.visit = visit;
    this.visitor = visitor;
    this.now = now;
  }

  call<Name extends CallName>(name: Name, ...request: Arguments<Name, CallOptions>): Promise<Outcome<AnswerOf<Name>>>;
  call(name: string, request: AnyRequest = {}): Promise<Outcome<unknown>> {
    return this.site.api.call(this.visit, name, request);
  }

  /** Whether the visitor's role is offered this action of the page. */
  offers(action: string): boolean {
    return this.#allowedActions?.includes(action) ?? true;
  }

  /** Whether the visitor's role has the scopes for a call. */
  may(name: CallName): boolean {
    return this.site.api.allows(this.visitor, name);
  }

  /** As `call`, where a refusal is all that the page has to show. */
  read<Name extends CallName>(name: Name, ...request: Arguments<Name, CallOptions>): Promise<AnswerOf<Name>>;
  read(name: string, request: AnyRequest = {}): Promise<unknown> {
    return this.#read(name, request);
  }

  /** One page of a list. Give it to `table`. */
  list<Name extends CallName>(name: Name, ...request: Arguments<Name, ListOptions>): Promise<Rows<RowOf<Name>>>;
  async list(name: string, request: AnyRequest & ListOptions = {}): Promise<Rows<unknown>> {
    const { cursorName = 'cursor' } = request;
    const query = { limit: PAGE_SIZE, cursor: this.query(cursorName), ...request.query };
    const { next_cursor, ...list } = Object(await this.#read(name, { ...request, query }));
    return { rows: Object.values(list).flat(), ...this.paging(next_cursor, cursorName) };
  }

  async #read(name: string, request: AnyRequest): Promise<unknown> {
    const outcome = await this.site.api.call(this.visit, name, request);
    if (isRefusal(outcome)) throw new Refused(outcome);
    return outcome;
  }

  paging(nextCursor: string | null, cursorName = 'cursor'): Paging {
    return {
      first: this.query(cursorName) && this.here({ [cursorName]: undefined }),
      next: nextCursor ? this.here({ [cursorName]: nextCursor }) : undefined,
    };
  }

  /** The `:id` of the page's path, as the parameters of a call. */
  id(): { id: string } {
    return { id: this.visit.param('id') };
  }

  /** The subject of the form that was sent, as the parameters of a call. */
  subject(): { id: string } {
    return { id: this.visit.field('subject') };
  }

  /** Trimmed, and undefined when empty. So is `text`. */
  query(name: string): string | undefined {
    return this.visit.query(name).trim() || undefined;
  }

  text(name: string): string | undefined {
    return this.visit.field(name).trim() || undefined;
  }

  /** What was sent for these controls. Text that is no number stays text, for the operation to refuse. */
  values<Each extends Control>(controls: readonly Each[]): Values<Each>;
  values(controls: readonly Control[]): Record<string, unknown> {
    const read = ({ name, type }: Control): unknown => {
      if (type === 'checkbox') return this.checked(name);
      const text = this.text(name);
      return type === 'number' && Number.isFinite(Number(text)) ? Number(text) : text;
    };
    return Object.fromEntries(controls.map((control) => [control.name, read(control)]));
  }

  checked(name: string): boolean {
    return this.visit.field(name) !== '';
  }

  /** This page's address, with some query fields changed. */
  here(changes: Readonly<Record<string, string | undefined>> = {}): string {
    const { pathname, searchParams } = new URL(this.visit.request.url, 'http://localhost');
    return href(pathname, { ...Object.fromEntries(searchParams), done: undefined, reveal: undefined, ...changes });
  }
}

export interface Paging {
  readonly first?: string;
  readonly next?: string;
}

export interface Rows<Row> extends Paging {
  readonly rows: readonly Row[];
}
