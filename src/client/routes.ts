import type { Routes } from './server-types.ts';

/** A method and a path below `/api/v1`, such as `GET /admin/users/:id`. */
export type RouteName = keyof Routes;
export type RequestOf<Name extends RouteName> = Routes[Name]['request'];
export type BodyOf<Name extends RouteName> = NonNullable<RequestOf<Name>['body']>;
export type QueryOf<Name extends RouteName> = NonNullable<RequestOf<Name>['query']>;
export type AnswerOf<Name extends RouteName> = Routes[Name]['answer'];

/** The names of an answer's lists. */
export type ListsIn<Answer> = {
  [Field in keyof Answer]: Answer[Field] extends unknown[] ? Field : never;
}[keyof Answer];
export type ItemOf<List> = List extends (infer Item)[] ? Item : never;
export type RowOf<Name extends RouteName, Field extends keyof AnswerOf<Name>> = ItemOf<AnswerOf<Name>[Field]>;

/** The routes that answer a page at a time. */
export type PagedRoute = {
  [Name in RouteName]: [Name, AnswerOf<Name>] extends [`GET ${string}`, { next_cursor: unknown }] ? Name : never;
}[RouteName];

/** The routes whose body has this field. A call whose name is a union would compile if only one of them had it. */
export type RouteWithField<Field> = {
  [Name in RouteName]: Field extends keyof BodyOf<Name> ? ([BodyOf<Name>] extends [never] ? never : Name) : never;
}[RouteName];

/** The routes that need nothing but the `:id` in their path. */
export type RouteWithIdAlone = {
  [Name in RouteName]: { params: { id: string } } extends RequestOf<Name> ? Name : never;
}[RouteName];
