/** How a module above reservations runs something of its own as a run, and how that run is derived again later. */
import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import type { Sql } from '../db/sql.ts';
import { type Choice, choose } from './planner/choice.ts';
import type { Request } from './requests.ts';
import type { LeaseContext } from './sight.ts';

const Fields = Type.Record(Type.String(), Type.Unknown());

/** What the record keeps. With the frozen context it is everything that the run's requests depend on. */
export const Action = Type.Object({ name: Type.String(), parameters: Fields, inputs: Fields });
export type Action = Static<typeof Action>;

export type Intent =
  /** With `predecessor`, the run joins that run's lineage. */
  { readonly requests: readonly Request[]; readonly predecessor?: string } | { readonly choice: Choice };

/** A script wants `count` of the prefixes in `among`, the earlier preferred, and all of those in `named`. */
export interface Picks {
  readonly count: number;
  readonly among: readonly string[];
  readonly named: readonly string[];
  /** The run queues if too few are free. */
  readonly mayWait: boolean;
}

/** An action with whatever its inputs refer to loaded. */
export interface Script {
  /** The space in which it acts. */
  readonly space: string;
  /** Well-formed keys, in any space, that it may name as well. The frozen context covers them. */
  readonly keys?: readonly string[];
  /** The frozen context covers everything under these. */
  readonly prefixes: readonly string[];
  /** For a choice among many, whose context may then cover only a shortlist of those prefixes. */
  readonly picks?: Picks;
  /** It also covers whatever the predecessor's lineage holds in the space. */
  readonly coversLineage?: boolean;
  /** It never makes a request, so it shares the space's lock with other readers. */
  readonly readOnly?: boolean;
  /** Must be pure. */
  intend(context: LeaseContext): Outcome<Intent>;
  /** The part of a large context that the record keeps. It must lead to the same requests. */
  abridge?(context: LeaseContext, requests: readonly Request[]): LeaseContext;
}

/** `Run` is the record, and `Extra` the fields that the module adds to it in every answer. */
export interface Interpreter<Run, Extra extends object = object> {
  knows(name: string): boolean;
  /** The inputs as they are now. They are read when the run starts, and each time that a waiter looks. */
  inputs(sql: Sql): Promise<Outcome<Action['inputs']>>;
  script(sql: Sql, action: Action): Promise<Outcome<Script>>;
  describe(sql: Sql, action: Action, run: Run): Promise<Extra>;
}

export function requestsOf(intent: Intent, context: LeaseContext): Outcome<readonly Request[]> {
  if ('requests' in intent) return intent.requests;
  const keys = choose(intent.choice, context);
  return isRefusal(keys) ? keys : [{ op: 'acquire', keys }];
}
