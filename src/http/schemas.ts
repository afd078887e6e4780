/** The parts from which operations build their schemas. */
import Type, { type TProperties, type TSchema } from 'typebox';
import { DEFAULT_PAGE_SIZE } from '../db/pages.ts';

export const Id = Type.String({ minLength: 1, maxLength: 255 });
export const Time = Type.String({ format: 'date-time' });
/** A recovery raises every token to the time in microseconds, far beyond 32 bits. */
export const FencingToken = Type.Integer({ format: 'int64', minimum: 0, maximum: Number.MAX_SAFE_INTEGER });
export const Nothing = Type.Object({});

export const NAME_PATTERN = '^(?!\\s)\\P{Cc}+(?<!\\s)$';
export const Name = Type.String({ minLength: 1, maxLength: 255, pattern: NAME_PATTERN });

/** An object that refuses unknown fields, so that a misspelt one is not silently ignored. */
export function Strict<Properties extends TProperties>(properties: Properties): Type.TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false });
}

export function Nullable<Schema extends TSchema>(schema: Schema): Type.TUnion<[Schema, Type.TNull]> {
  return Type.Union([schema, Type.Null()]);
}

/** The query fields of every list. */
export const PAGING = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, default: DEFAULT_PAGE_SIZE })),
  cursor: Type.Optional(Type.String({ maxLength: 1024, description: 'The `next_cursor` of the page before' })),
};

/** The same for a list that is in the order of a number. */
export const NUMBERED_PAGING = {
  ...PAGING,
  cursor: Type.Optional(Type.String({ ...PAGING.cursor, pattern: '^[0-9]{1,16}$' })),
};

/** The query of a list, with its filters, which are all optional. */
export function Paged<Filters extends TProperties>(
  filters: Filters,
): Type.TObject<Type.TPartial<Type.TObject<Filters>>['properties'] & typeof PAGING> {
  return Strict({ ...Type.Partial(Type.Object(filters)).properties, ...PAGING });
}

/** The answer field of every list: null on the last page. */
export const next_cursor = Nullable(Type.String());
