import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import { href } from '../../http/pages/html.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Visitor } from '../../identity/browsers.ts';
import type { Services } from '../../runtime/services.ts';
import type { Section } from './section.ts';
import type { Arguments, UseCase, UseCases } from './use-cases.ts';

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
  readonly useCases: UseCases;
  readonly sections: readonly Section[];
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

  constructor(site: Site, visit: Visit, visitor: Visitor, now: number) {
    this.site = site;
    this.visit = visit;
    this.visitor = visitor;
    this.now = now;
  }

  /** `Answer` is the type of the operation's `answer`. */
  call<Answer>(name: UseCase, given: Arguments = {}): Promise<Outcome<Answer>> {
    return this.site.useCases.call(this.visit, name, given) as Promise<Outcome<Answer>>;
  }

  /** As `call`, where a refusal is all that the page has to show. */
  async read<Answer>(name: UseCase, given?: Arguments): Promise<Answer> {
    const outcome = await this.call<Answer>(name, given);
    if (isRefusal(outcome)) throw new Refused(outcome);
    return outcome;
  }

  /** One page of a list, whose place is kept in the query field `cursorName`. Give it to `table`. */
  async list<Row>(name: UseCase, field: string, given: Arguments = {}, cursorName = 'cursor'): Promise<Rows<Row>> {
    const query = { limit: PAGE_SIZE, cursor: this.query(cursorName), ...given.query };
    const answer = await this.read<Record<string, Row[]> & { next_cursor: string | null }>(name, { ...given, query });
    return { rows: answer[field] ?? [], ...this.paging(answer.next_cursor, cursorName) };
  }

  paging(nextCursor: string | null, cursorName = 'cursor'): Paging {
    return {
      first: this.query(cursorName) && this.here({ [cursorName]: undefined }),
      next: nextCursor ? this.here({ [cursorName]: nextCursor }) : undefined,
    };
  }

  /** The path's parameters, to pass on to an operation whose path has the same ones. */
  params(...names: string[]): Record<string, string> {
    return Object.fromEntries(names.map((name) => [name, this.visit.param(name)]));
  }

  /** The subject of the form that was sent, as the parameter `id`. */
  subject(): Record<string, string> {
    return { id: this.visit.field('subject') };
  }

  /** Trimmed, and undefined when empty. So is `text`. */
  query(name: string): string | undefined {
    return this.visit.query(name).trim() || undefined;
  }

  text(name: string): string | undefined {
    return this.visit.field(name).trim() || undefined;
  }

  /** What is no number stays text, for the operation to refuse. */
  number(name: string): number | string | undefined {
    const text = this.text(name);
    return text !== undefined && Number.isFinite(Number(text)) ? Number(text) : text;
  }

  checked(name: string): boolean {
    return this.visit.field(name) !== '';
  }

  /** This page's address, with some query fields changed. */
  here(changes: Readonly<Record<string, string | undefined>> = {}): string {
    const { pathname, searchParams } = new URL(this.visit.request.url, 'http://localhost');
    return href(pathname, { ...Object.fromEntries(searchParams), done: undefined, ...changes });
  }
}

export interface Paging {
  readonly first?: string;
  readonly next?: string;
}

export interface Rows<Row> extends Paging {
  readonly rows: readonly Row[];
}
