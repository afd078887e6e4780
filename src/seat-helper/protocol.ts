/** JSON lines. Each request gets one answer, which carries its `id`, and nothing else is ever written. */
import { LeaseholdError, type RefusalBody } from '../client/errors.ts';

export const MAX_LINE_LENGTH = 65_536;

interface Field<Value> {
  readonly expected: string;
  accepts(value: unknown): value is Value;
}

export const TEXT: Field<string> = {
  expected: 'text that is not empty',
  accepts: (value): value is string => typeof value === 'string' && value !== '',
};
export const FLAG: Field<boolean> = { expected: 'true or false', accepts: (value) => typeof value === 'boolean' };
export const COUNT: Field<number> = {
  expected: 'a whole number above 0',
  accepts: (value): value is number => Number.isSafeInteger(value) && Number(value) > 0,
};
/** A larger number would not come back as it was sent. */
const ID: Field<string | number> = {
  expected: 'text, or a number below 2^53',
  accepts: (value): value is string | number =>
    typeof value === 'string' || (typeof value === 'number' && Math.abs(value) <= Number.MAX_SAFE_INTEGER),
};

export type Fields = Readonly<Record<string, Field<unknown>>>;
type Values<Of extends Fields> = { [Name in keyof Of]: Of[Name] extends Field<infer Value> ? Value : never };

export interface Request<Context, Required extends Fields = Fields, Optional extends Fields = Fields> {
  readonly summary: string;
  readonly required?: Required;
  readonly optional?: Optional;
  run(context: Context, fields: Values<Required> & Partial<Values<Optional>>): object | Promise<object>;
}

export const invalidRequest = (detail: string): LeaseholdError =>
  new LeaseholdError({ error: 'invalid_request', detail });

export function describeError(error: unknown): RefusalBody {
  if (error instanceof LeaseholdError) return error.body;
  return { error: 'helper_failed', detail: error instanceof Error ? error.message : String(error) };
}

/** Blank lines are dropped. Of a line that is too long, only the start is kept. */
export async function* readLines(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let unfinished = '';
  for await (const chunk of chunks) {
    const lines = (unfinished + chunk).split('\n');
    unfinished = (lines.pop() ?? '').slice(0, MAX_LINE_LENGTH + 1);
    yield* lines.filter((line) => line.trim());
  }
  if (unfinished.trim()) yield unfinished;
}

/** A field that is null counts as left out. The error never quotes the line, which may hold a key. */
function parse(line: string): Record<string, unknown> {
  if (line.length > MAX_LINE_LENGTH) throw invalidRequest(`A line has at most ${MAX_LINE_LENGTH} characters.`);
  try {
    const value: unknown = JSON.parse(line.trim());
    if (value instanceof Object && !Array.isArray(value)) {
      return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
    }
  } catch {}
  throw invalidRequest('A request is one JSON object on one line, such as {"do": "status"}.');
}

function checkFields(name: string, { required = {}, optional }: Request<never>, values: Record<string, unknown>): void {
  const fields = new Map(Object.entries({ ...required, ...optional }));
  for (const key of new Set([...Object.keys(values), ...Object.keys(required)])) {
    const field = fields.get(key);
    if (!field) throw invalidRequest(`${name} has no field ${key}. It takes: ${['id', ...fields.keys()].join(', ')}.`);
    if (!field.accepts(values[key])) throw invalidRequest(`${key} must be ${field.expected}.`);
  }
}

/** The request starts before this returns, so requests take effect in the order of their lines. It never rejects. */
export async function answer<Context>(
  requests: Readonly<Record<string, Request<Context>>>,
  context: Context,
  line: string,
): Promise<object> {
  let id: string | number | undefined;
  try {
    const { id: givenId, do: name, ...values } = parse(line);
    if (givenId !== undefined && !ID.accepts(givenId)) throw invalidRequest(`id must be ${ID.expected}.`);
    id = givenId;
    const request = TEXT.accepts(name) && Object.hasOwn(requests, name) && requests[name];
    if (!request) throw invalidRequest(`"do" must be one of: ${Object.keys(requests).join(', ')}.`);
    checkFields(name, request, values);
    return { id, ...(await request.run(context, values)) };
  } catch (error) {
    return { id, ...describeError(error) };
  }
}
