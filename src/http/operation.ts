/** An operation is defined once. Its route, its validation, its types and its documentation all come from that. */
import type { FastifyPluginAsync } from 'fastify';
import Type, { type Static, type TObject, type TProperties, type TSchema } from 'typebox';
import { isRefusal, type Outcome, type RefusalCode } from '../basics/refusals.ts';
import type { Planning } from '../db/index-plans.ts';
import type { Page } from '../db/pages.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Access, Caller } from './caller.ts';
import { next_cursor, type PAGING, Paged } from './schemas.ts';

export type ParamNames<Path> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamNames<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;

export interface Input<Path = string, Body = unknown, Query = unknown> {
  readonly params: Readonly<Record<ParamNames<Path>, string>>;
  readonly body: Body;
  readonly query: Query;
  /** The source address, after trusted proxies. */
  readonly address: string;
  readonly idempotencyKey: string | undefined;
}

/** A validated request whose token has not been checked yet. */
export interface Call<Path = string, Body = unknown, Query = unknown> extends Input<Path, Body, Query> {
  readonly tokenHash: string;
  readonly access: Access;
  /** The JSON as it was sent, before parsing rounded any number. */
  readonly bodyText: string;
  /** Opens a transaction, checks the token and its scopes in it, and does the work. A refusal rolls it back. */
  transact<Result>(work: (tx: Transaction, caller: Caller) => Promise<Outcome<Result>>): Promise<Outcome<Result>>;
  /** Checks the token alone, before slow work that needs no transaction. */
  authenticate(): Promise<Outcome<Caller>>;
  /** Aborted when the caller hangs up or cancels, or the server begins to stop. */
  signal(): AbortSignal;
  /** Whether that signal would be aborted now. Making one costs a tenth of a quick call. */
  hasEnded(): boolean;
  /** It came over a stream, where a wait holds no connection of its own and a caller that has gone is noticed. */
  readonly streamed?: boolean;
}

/** The reason of a call's signal when its caller has ended the wait and still wants the answer. */
export const CANCELLED = 'cancelled';

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

interface Description<Route> extends Planning {
  /** The method and the path below `/api/v1`, such as `GET /admin/users/:id`. Callers name the operation by it. */
  readonly route: Route;
  readonly summary: string;
  /** What a caller must know beyond the summary, in Markdown. It goes into the OpenAPI file and docs/calls.md. */
  readonly description?: string;
  readonly body?: TSchema;
  readonly query?: TSchema;
  readonly answer: TSchema;
  /** Those particular to this operation. */
  readonly refusals?: readonly RefusalCode[];
  readonly bodyLimitBytes?: number;
  /** The body is a file of this media type. It reaches the handler as text, whatever its Content-Type. */
  readonly fileType?: string;
  /** A repeat of the operation is harmless whatever has happened since, so an `Idempotency-Key` does not replay its first answer. */
  readonly handlesRepeats?: boolean;
  /** Though it is no GET, it only reads or waits, so the audit log leaves it out. */
  readonly changesNothing?: boolean;
}

export interface Operation<Route extends string = string, Body = unknown, Query = unknown, Answer = unknown>
  extends Description<Route>,
    Access {
  readonly method: Method;
  readonly path: string;
  serve(call: Call<string, Body, Query>): Promise<Outcome<Answer>>;
}

type ValueOf<Schema> = Schema extends TSchema ? Static<Schema> : undefined;

type Handler<Path, Body, Query, Answer> =
  | {
      /** The usual case: one transaction, in which the caller has been checked. */
      run(tx: Transaction, caller: Caller, input: Input<Path, Body, Query>): Promise<Outcome<Answer>>;
    }
  | {
      /** For group commit and long polls, which choose their own transactions and must check the token in each. */
      serve(call: Call<Path, Body, Query>): Promise<Outcome<Answer>>;
    };

/** Whatever lies under `/admin/` needs the scope `admin`. Any other operation must name its scopes. */
type AccessTo<Route> = Route extends `${Method} /admin/${string}` ? Pick<Access, 'orScope'> : Access;

export function operation<
  const Route extends `${Method} /${string}`,
  Answer extends TSchema,
  Body extends TSchema | undefined = undefined,
  Query extends TSchema | undefined = undefined,
>(
  definition: Description<Route> & { body?: Body; query?: Query; answer: Answer } & NoInfer<
      AccessTo<Route> & Handler<Route, ValueOf<Body>, ValueOf<Query>, Static<Answer>>
    >,
): NoInfer<Operation<Route, ValueOf<Body>, ValueOf<Query>, Static<Answer>>> {
  const [method, path] = definition.route.split(' ') as [Method, string];
  // The route validates each request against these very schemas before it is served.
  const handler = definition as Handler<string, unknown, unknown, Static<Answer>>;
  return {
    scopes: ['admin'],
    ...definition,
    method,
    path,
    serve: 'serve' in handler ? handler.serve : (call) => call.transact((tx, caller) => handler.run(tx, caller, call)),
  };
}

type PageOf<Rows extends TProperties> = { [Field in keyof Rows]: Static<Rows[Field]>[] } & Omit<Page<never>, 'rows'>;

/** An operation that answers a page at a time. `rows` has one field: the list's name, and the schema of a row. */
export function listOperation<
  const Route extends `GET /${string}`,
  Rows extends TProperties,
  Query extends TSchema = TObject<typeof PAGING>,
>(
  definition: Omit<Description<Route>, 'answer'> & { query?: Query; rows: Rows } & NoInfer<
      AccessTo<Route> & {
        read(
          tx: Transaction,
          query: Static<Query>,
          caller: Caller,
          params: Input<Route>['params'],
        ): Promise<Outcome<Page<Static<Rows[keyof Rows]>>>>;
      }
    >,
): NoInfer<Operation<Route, undefined, Static<Query>, PageOf<Rows>>> {
  const [[field, row]] = Object.entries(definition.rows) as [[string, TSchema]];
  async function run(tx: Transaction, caller: Caller, input: Input<Route, unknown, Static<Query>>): Promise<unknown> {
    const page = await definition.read(tx, input.query, caller, input.params);
    return isRefusal(page) ? page : { [field]: page.rows, next_cursor: page.next_cursor };
  }
  const answer = Type.Object({ [field]: Type.Array(row), next_cursor });
  // The compiler cannot follow a field whose name is computed. The signature above gives the types.
  return operation({ query: Paged({}), ...definition, answer, run } as never) as never;
}

/** Return one with `satisfies Feature`, so that its operations keep their types. */
export interface Feature {
  readonly operations?: readonly Operation[];
  /** Routes outside `/api/v1`, such as pages. */
  readonly routes?: FastifyPluginAsync;
  /** Called once the last request has been answered, while the database is still open. */
  close?(): Promise<void>;
}
