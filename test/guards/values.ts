/** Values for requests, from a JSON schema or from none. No value here is a URL with a host. */
import fc from 'fast-check';

const AWKWARD_TEXT = [
  ...['', ' ', '\0', 'a\0b', '\ud800', '\r\n', '\u202e', 'İß', '💥'.repeat(255), 'x'.repeat(256), '界'.repeat(3000)],
  ...["'", '"', '\\', '%', '%zz', '_', '$1', '{', '{a,b}', '[]', '<b>', '/', '..', 'a//b', '*', '=', ':', ','],
  ...['__proto__', 'constructor', 'toString', 'null', 'true', 'NaN', '-1', '0', '1', '1.5', '1e400', '2147483648'],
  ...['99999999999999999999', '0000-00-00T00:00:00Z', '2027-02-30T00:00:00Z', '9999-12-31T23:59:59Z', 'log:x'],
];
const AWKWARD_NUMBERS = [0, 1, -1, 0.5, 2 ** 31 - 1, 2 ** 31, Number.MAX_SAFE_INTEGER, 1e300];

export const awkwardText = fc.oneof(
  { weight: 3, arbitrary: fc.constantFrom(...AWKWARD_TEXT) },
  fc.string({ unit: 'binary' }),
  // Cursors are encoded, and what they hold must be checked too.
  fc.constantFrom(...AWKWARD_TEXT).map((text) => Buffer.from(text).toString('base64url')),
);
export const anyValue = fc.oneof(awkwardText, fc.constantFrom(...AWKWARD_NUMBERS), fc.jsonValue({ maxDepth: 2 }));

export const mostly = (usual, rare, weight = 4) => fc.oneof({ weight, arbitrary: usual }, rare);

function numbers({ type, minimum = -Infinity, maximum = Infinity }) {
  const fits = (n) => n >= minimum && n <= maximum && (type === 'number' ? Number.isFinite(n) : Number.isInteger(n));
  return fc.constantFrom(...[...AWKWARD_NUMBERS, 60, minimum, maximum].filter(fits));
}

/** Each is made once, since a class such as `\S` takes fast-check long to tabulate. */
const byPattern = {};
const matching = (pattern) => (byPattern[pattern] ??= fc.stringMatching(new RegExp(pattern, 'u')));

function strings({ minLength = 0, maxLength = 40, pattern, format }) {
  if (format === 'date-time') return mostly(fc.constant('2030-01-01T00:00:00Z'), awkwardText, 1);
  const plain = fc.string({ unit: fc.constantFrom(...'abc019'), minLength: Math.max(minLength, 1), maxLength });
  // fast-check cannot follow a pattern that looks around.
  const usual = pattern && !/\(\?<?[!=]/.test(pattern) ? matching(pattern) : plain;
  return mostly(usual, awkwardText, 2);
}

/** Mostly values that the schema allows. `known(name)` gives real values for a field, which are then preferred. */
export function fromSchema(schema, known = () => [], name = '') {
  const of = (part, partName = name) => fromSchema(part, known, partName);
  const choices = schema.anyOf ?? schema.oneOf;
  if ('const' in schema) return fc.constant(schema.const);
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (choices) return fc.oneof(...choices.map((choice) => of(choice)));
  if (schema.type === 'null') return fc.constant(null);
  if (schema.type === 'boolean') return fc.boolean();
  if (schema.type === 'array') {
    const minLength = schema.minItems ?? 0;
    return fc.array(of(schema.items ?? {}), { minLength, maxLength: Math.min(schema.maxItems ?? 2, minLength + 2) });
  }
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([field, part]) => [
      field,
      schema.required?.includes(field) ? of(part, field) : mostly(fc.constant(undefined), of(part, field), 2),
    ]);
    const present = (record) => Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined));
    return fc.record(Object.fromEntries(fields)).map(present);
  }
  if (schema.type === 'object') {
    const [values = {}] = Object.values(schema.patternProperties ?? {});
    return fc.dictionary(strings({}), of(values), { maxKeys: 2 });
  }
  if (!schema.type) return anyValue;
  const made = schema.type === 'string' ? strings(schema) : numbers(schema);
  const real = known(name).filter((value) => (typeof value === 'string') === (schema.type === 'string'));
  return real.length > 0 ? mostly(fc.constantFrom(...real), made, 7) : made;
}

/** The value with one part, at any depth, replaced by anything. */
export function damaged(value) {
  const names = typeof value === 'object' && value ? Object.keys(value) : [];
  if (names.length === 0) return anyValue;
  const replace = (name) => (part) => Object.assign(structuredClone(value), { [name]: part });
  return fc.constantFrom(...names).chain((name) => fc.oneof(anyValue, damaged(value[name])).map(replace(name)));
}

/** Fields that say how long a long poll lasts are set to no time at all, unless they are wrong anyway. */
export function withoutWaiting(schema, value) {
  if (typeof value !== 'object' || !value) return value;
  const waits = Object.entries(schema?.properties ?? {}).filter(
    ([name, { maximum }]) => name.endsWith('_seconds') && maximum <= 30 && !(value[name] > maximum),
  );
  return { ...value, ...Object.fromEntries(waits.map(([name]) => [name, 0])) };
}

/** Lone surrogates, which a URL cannot hold, go as the bytes that a careless encoder would send. */
export const encode = (value) => (String(value).isWellFormed() ? encodeURIComponent(value) : '%ED%A0%80');

export function formEncode(fields) {
  const textOf = (value) => (typeof value === 'object' ? JSON.stringify(value) : value);
  return Object.entries(fields ?? {})
    .flatMap(([name, value]) => [value].flat().map((each) => `${encode(name)}=${encode(textOf(each))}`))
    .join('&');
}
