import type { FastifySerializerCompiler } from 'fastify';

interface Schema {
  readonly anyOf?: readonly Schema[];
  readonly items?: Schema;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly patternProperties?: Readonly<Record<string, Schema>>;
}

/** A copy of the value without the fields that the schema does not name. The only union in an answer is `Nullable`. */
function namedFields(value: unknown, schema: Schema): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const { items, properties, patternProperties } = schema.anyOf?.[0] ?? schema;
  if (items && Array.isArray(value)) return value.map((item) => namedFields(item, items));
  if (properties) {
    const copy: Record<string, unknown> = {};
    for (const name in value) {
      const field = Object.hasOwn(properties, name) && properties[name];
      if (field) copy[name] = namedFields(Reflect.get(value, name), field);
    }
    return copy;
  }
  const [entry] = Object.values(patternProperties ?? {});
  return entry
    ? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, namedFields(each, entry)]))
    : value;
}

/**
 * An answer carries only the fields that its schema names, so a column that joins a query cannot leak. Fastify's own
 * serializer would also reorder the fields, and turn a null that the schema did not expect into "" or 0.
 */
export const serializerCompiler: FastifySerializerCompiler<Schema> =
  ({ schema }) =>
  (answer) =>
    JSON.stringify(namedFields(answer, schema));
