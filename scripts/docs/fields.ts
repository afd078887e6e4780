/** Puts a JSON schema into words. An object that the OpenAPI file names is linked to, and any other is spelt out. */
import * as SHARED_SCHEMAS from '../../src/api/shared-schemas.ts';
import { canonicalJson } from '../../src/basics/json.ts';
import { code, codes, linkTo, paragraphs, sentence, table } from './markdown.ts';

export interface Schema {
  readonly type?: string;
  readonly format?: string;
  readonly description?: string;
  readonly properties?: Record<string, Schema>;
  readonly required?: string[];
  readonly items?: Schema;
  readonly anyOf?: Schema[];
  readonly enum?: unknown[];
  readonly const?: unknown;
  readonly default?: unknown;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly maxLength?: number;
  readonly maxItems?: number;
}

interface Field {
  readonly path: string;
  readonly schema: Schema;
  readonly required: boolean;
}

/** The limit of every name and id, which api.md states once. */
const USUAL_MAX_LENGTH = 255;

const shapeOf = ({ properties }: Schema): string => canonicalJson(properties ?? null);
const SHARED = Object.entries<Schema>(SHARED_SCHEMAS).filter(([, { properties }]) => properties);
const NAMES = new Map(SHARED.map(([name, schema]) => [shapeOf(schema), name]));
const variantsOf = (schema: Schema): Schema[] => schema.anyOf?.flatMap(variantsOf) ?? [schema];
const figure = (value: number): string => value.toLocaleString('en');

function typeOf(schema: Schema): string {
  const { type = 'any JSON', items, anyOf, minimum, maximum, maxLength, maxItems } = schema;
  const name = NAMES.get(shapeOf(schema));
  if (name) return linkTo(name);
  if (anyOf) return [...new Set(anyOf.map(typeOf))].join(' or ');
  if (schema.enum) return codes(schema.enum.map(String));
  if (schema.const !== undefined) return code(`${schema.const}`);
  if (schema.format === 'date-time') return 'time';
  if (items) return `list${maxItems ? ` (up to ${figure(maxItems)})` : ''} of ${typeOf(items)}`;
  if (maxLength && maxLength !== USUAL_MAX_LENGTH) return `string of up to ${figure(maxLength)} characters`;
  if (minimum === undefined || maximum === undefined || maximum === Number.MAX_SAFE_INTEGER) return type;
  return `${type} from ${figure(minimum)} to ${figure(maximum)}`;
}

function nestedFields(schema: Schema, path: string): Field[] {
  return variantsOf(schema).flatMap((variant) => {
    if (variant.items) return nestedFields(variant.items, `${path}[]`);
    return NAMES.has(shapeOf(variant)) ? [] : fieldsOf(variant, `${path}.`);
  });
}

function fieldsOf(object: Schema, prefix = ''): Field[] {
  return variantsOf(object)
    .flatMap(({ properties = {}, required = [] }) =>
      Object.entries(properties).flatMap(([name, schema]) => [
        { path: prefix + name, schema, required: required.includes(name) },
        ...nestedFields(schema, prefix + name),
      ]),
    )
    .filter(({ path }, index, all) => all.findIndex((other) => other.path === path) === index);
}

function meaningOf(schema: Schema): string {
  const description = [schema, ...variantsOf(schema)].find((each) => each.description)?.description;
  return [description, schema.default !== undefined && `Default: ${code(JSON.stringify(schema.default))}`]
    .flatMap((part) => (part ? sentence(part) : []))
    .join(' ');
}

export function fieldTable(heading: string, object: Schema, leftOut: string[] = []): string {
  const rows = fieldsOf(object)
    .filter(({ path }) => !leftOut.includes(path))
    .map(({ path, schema, required }) => [code(required ? path : `${path}?`), typeOf(schema), meaningOf(schema)]);
  return table([heading, 'Type', 'Meaning'], rows);
}

/** The answer's fields in a sentence, then the meanings of those that have one. */
export function describeAnswer(answer: Schema): string {
  if (NAMES.has(shapeOf(answer))) return `Answer: ${typeOf(answer)}.`;
  const fields = fieldsOf(answer);
  const named = fields.map(({ path, schema, required }) => {
    const type = typeOf(schema);
    return `${code(required ? path : `${path}?`)}${/[`[]/.test(type) ? ` (${type})` : ''}`;
  });
  const meanings = fields.filter(({ schema }) => meaningOf(schema));
  return paragraphs(
    named.length > 0 && `Answer: ${named.join(', ')}.`,
    meanings.map(({ path, schema }) => `- ${code(path)}: ${meaningOf(schema)}`).join('\n'),
  );
}

export function objectReference(): string {
  return paragraphs(...SHARED.flatMap(([name, schema]) => [`### ${name}`, fieldTable('Field', schema)]));
}
