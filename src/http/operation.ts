/** An operation is defined once. Its route, its validation, its types and its documentation all come from that. */
import type { FastifyPluginAsync } from 'fastify';
import type { Static, TSchema } from 'typebox';
import type { Outcome, RefusalCode } from '../basics/refusals.ts';
import type { Planning } from '../db/index-plans.ts';
import type { Transaction } from '../db/transaction.ts';
import type { Access, Caller } from './caller.ts';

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
  /** Aborted when the caller hangs up or the server begins to stop. */
  signal(): AbortSignal;
}

export interface Description extends Access, Planning {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Below `/api/v1`. */
  readonly path: string;
  readonly summary: string;
  readonly body?: TSchema;
  readonly query?: TSchema;
  readonly answer: TSchema;
  /** Those particular to this operation. */
  readonly refusals?: readonly RefusalCode[];
  readonly bodyLimitBytes?: number;
  /** The body is a file of this media type. It reaches the handler as text, whatever its Content-Type. */
  readonly fileType?: string;
  /** The operation makes its own repeats safe, so an `Idempotency-Key` does not replay its first answer. */
  readonly handlesRepeats?: boolean;
}

export interface Operation<Name extends string = string, Body = unknown, Query = unknown, Answer = unknown>
  extends Description {
  /** The method and the path, such as `GET /admin/users/:id`. */
  readonly name: Name;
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

export function operation<
  const Method extends Description['method'],
  const Path extends string,
  Answer extends TSchema,
  Body extends TSchema | undefined = undefined,
  Query extends TSchema | undefined = undefined,
>(
  definition: Description & { method: Method; path: Path; body?: Body; query?: Query; answer: Answer } & NoInfer<
      Handler<Path, ValueOf<Body>, ValueOf<Query>, Static<Answer>>
    >,
): NoInfer<Operation<`${Method} ${Path}`, ValueOf<Body>, ValueOf<Query>, Static<Answer>>> {
  // The route validates each request against these very schemas before it is served.
  const handler = definition as Handler<string, unknown, unknown, Static<Answer>>;
  return {
    ...definition,
    name: `${definition.method as Method} ${definition.path as Path}`,
    serve: 'serve' in handler ? handler.serve : (call) => call.transact((tx, caller) => handler.run(tx, caller, call)),
  };
}

/** Return one with `satisfies Feature`, so that its operations keep their types. */
export interface Feature {
  readonly operations?: readonly Operation[];
  /** Routes outside `/api/v1`, such as pages. */
  readonly routes?: FastifyPluginAsync;
  /** Called once the last request has been answered, while the database is still open. */
  close?(): Promise<void>;
}
