/** The times that a shop or a person gives. */
import Type from 'typebox';
import { invalid, type Outcome } from '../basics/refusals.ts';

const DAY = '[1-9]\\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\\d|3[01])';
const TIME = 'T([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1,9})?(Z|[+-](0\\d|1[0-4]):[0-5]\\d)';
const PATTERN = `^${DAY}(${TIME})?$`;
const FORM = new RegExp(PATTERN);

/** For `readEnd`, which says more of a wrong one than a pattern would. */
export const End = Type.String({ maxLength: 40, description: 'RFC 3339, or a day, which lasts to its end in UTC' });

export const BuiltAt = Type.String({ pattern: PATTERN, description: 'When the program was built: RFC 3339, or a day' });

export function readEnd(field: string, text: string | null | undefined): Outcome<string | null> {
  if (text === null || text === undefined) return null;
  const day = text.slice(0, 10);
  if (FORM.test(text) && new Date(day).toISOString().startsWith(day)) {
    const end = new Date(text === day ? `${day}T23:59:59Z` : text).toISOString();
    if (!end.startsWith('+')) return end;
  }
  return invalid(`${field} must be a day such as 2028-01-04, or a time such as 2028-01-04T12:00:00Z`);
}
