/** The types by which the compiler checks a page's calls. */
import type { ItemOf } from '../../client/routes.ts';
import type { ConsoleRoutes } from '../operations.ts';

export type CallName = keyof ConsoleRoutes;
export type AnswerOf<Name extends CallName> = ConsoleRoutes[Name]['answer'];
export type RowOf<Name extends CallName> = ItemOf<AnswerOf<Name>[Exclude<keyof AnswerOf<Name>, 'next_cursor'>]>;

/** Any field may hold what a person typed, or nothing: the operation validates it. A file is text. */
type Entered<Fields> = Fields extends string | Uint8Array
  ? string
  : { [Name in keyof Fields]: Fields[Name] | string | undefined };

type Relaxed<Request> = { [Part in keyof Request]: Part extends 'params' ? Request[Part] : Entered<Request[Part]> };

export type RequestOf<Name extends CallName> = Relaxed<ConsoleRoutes[Name]['request']>;
export type BodyOf<Name extends CallName> = NonNullable<RequestOf<Name>['body']>;
export type QueryOf<Name extends CallName> = NonNullable<RequestOf<Name>['query']>;

/** The request may be left out where nothing in it is required. */
export type Arguments<Name extends CallName, Options> =
  object extends RequestOf<Name> ? [request?: RequestOf<Name> & Options] : [request: RequestOf<Name> & Options];
