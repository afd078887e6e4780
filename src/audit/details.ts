/** What the audit log keeps of a request. Text may be secret or personal, so it is kept only where it is known not to be. */
import { ID_PATTERN } from '../basics/ids.ts';
import { isObject } from '../basics/json.ts';

export const OMITTED = '(not kept)';
const MAX_ITEMS = 20;

/** Fields that hold a fixed word, a date, or text that outlives its user elsewhere too. */
const KEPT_TEXT =
  /^(id|kid|order_id|item_id|role|status|scopes|auth_type|features|events|op|beds?|keys|prefix|reason|\w+_(at|until))$/;

const isOwnId = (field: string, value: unknown): value is string =>
  /(^|_)ids?$/.test(field) && field !== 'device_id' && typeof value === 'string' && ID_PATTERN.test(value);

function keptItem(field: string, item: unknown): unknown {
  return isObject(item) ? keptFields(item) : keptValue(field, item);
}

function keptValue(field: string, value: unknown): unknown {
  if (Array.isArray(value)) {
    const more = value.length > MAX_ITEMS ? [`and ${value.length - MAX_ITEMS} more`] : [];
    return [...value.slice(0, MAX_ITEMS).map((item) => keptItem(field, item)), ...more];
  }
  if (typeof value === 'string') return isOwnId(field, value) || KEPT_TEXT.test(field) ? value : OMITTED;
  // An object's own field names may be a user's text.
  return typeof value === 'object' && value !== null ? OMITTED : value;
}

export function keptFields(fields: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).map(([field, value]) => [field, keptValue(field, value)]));
}

/** The ids and order numbers among these fields. */
export function idsIn(fields: object): string[] {
  return Object.entries(fields).flatMap(([field, value]) =>
    [value].flat().filter((each) => isOwnId(field, each) || (field === 'order_id' && typeof each === 'string')),
  );
}
