import type { FastifySerializerCompiler } from 'fastify';

interface Schema {
  readonly anyOf?: readonly Schema[];
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly patternProperties?: Readonly<Record<string, Schema>>;
}

/** The value, or a copy in which its unnamed fields are undefined. Of a union, the first whose fields it has applies. */
export function namedFields(value: unknown, schema: Schema): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const fitting = schema.anyOf?.find(({ required }) => required?.every((name) => name in value));
  const { items, properties, patternProperties } = fitting ?? schema.anyOf?.[0] ?? schema;
  if (items && Array.isArray(value)) return value.map((item) => namedFields(item, items));
  const entry = patternProperties && Object.values(patternProperties)[0];
  if (!properties && !entry) return value;
  let copy: Record<string, unknown> | undefined;
  for (const name in value) {
    const given = (value as Record<string, unknown>)[name];
    const field = properties && Object.hasOwn(properties, name) ? properties[name] : entry;
    const kept = field && namedFields(given, field);
    if (kept === given) continue;
    copy ??= { ...value };
    copy[name] = kept;
  }
  return copy ?? value;
}

/**
 * An answer carries only the fields that its schema names, so a column that joins a query cannot leak. Fastify's own
 * serializer would also reorder the fields, and turn a null that the schema did not expect into "" or 0.
 */
export const serializerCompiler: FastifySerializerCompiler<Schema> =
  ({ schema }) =>
  (answer) =>
    JSON.stringify(namedFields(answer, schema));
