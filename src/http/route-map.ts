import type { Operation, ParamNames } from './operation.ts';

type DeepReadonly<Value> = Value extends object ? { readonly [Key in keyof Value]: DeepReadonly<Value[Key]> } : Value;

/** A part of a request may be left out unless one of its fields is required. */
type Part<Key extends string, Value> = object extends Value ? { [_ in Key]?: Value } : { [_ in Key]: Value };
type NoPart<Key extends string> = { [_ in Key]?: undefined };

type Request<Name, Body, Query> = ([ParamNames<Name>] extends [never]
  ? NoPart<'params'>
  : { params: Record<ParamNames<Name>, string> }) &
  (Query extends undefined ? NoPart<'query'> : Part<'query', Query>) &
  (Body extends undefined
    ? NoPart<'body'>
    : Part<'body', Body extends string ? string | Uint8Array<ArrayBuffer> : DeepReadonly<Body>>);

/** What a caller sends to each operation and gets back, by its name. A list declared as `Operation[]` would lose this. */
export type RoutesOf<Operations extends Operation> = {
  [Each in Operations as Each['route']]: Each extends Operation<infer Name, infer Body, infer Query, infer Answer>
    ? { request: Request<Name, Body, Query>; answer: Answer }
    : never;
};
