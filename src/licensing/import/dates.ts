/** Reads a licence's end as shops and spreadsheets write it. A time with no zone is UTC, and a day lasts to its end. */

const NO_END = /^(|-|never|none|null|lifetime|perpetual|unlimited)$/i;
/** For a code with no end of its own, whose product's days count from its activation. */
export const FROM_ACTIVATION = 'from activation';
const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const TIME = /[T ,]+(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:Z|UTC|GMT)?(?:([+-]\d\d):?(\d\d)?)?$/i;
const FIX = 'Write it as YYYY-MM-DD.';
const UNREADABLE = { problem: `the end is not a date with a four-digit year. ${FIX}` };
const AMBIGUOUS = { problem: `the end could be read with the day or the month first. ${FIX}` };

type Day = readonly [year: string, month: string, day: string];

function monthNamed(word: string): string {
  return String(MONTHS.findIndex((name) => word.length >= 3 && name.startsWith(word.toLowerCase())) + 1);
}

/** The days that the text may mean, whether or not the calendar has them. */
function readings(text: string): Day[] {
  const [first = '', second = '', third = '', ...more] = text.split(/[-/.,\s]+/);
  if (more.length > 0) return [];
  if (first.length === 4 && /^\d+$/.test(first)) return [[first, second, third]];
  if (!/^\d+$/.test(first)) return [[third, monthNamed(first), second]];
  if (!/^\d+$/.test(second)) return [[third, monthNamed(second), first]];
  return [
    [third, second, first],
    [third, first, second],
  ];
}

function isoDay([year, month, day]: Day): string[] {
  const text = `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(text) && new Date(text).toJSON()?.startsWith(text) ? [text] : [];
}

function isoTime([, hour = '', minute, second = '00', half, zoneHours, zoneMinutes = '00']: RegExpExecArray): string {
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : hour;
  return `${String(hours).padStart(2, '0')}:${minute}:${second}${zoneHours ? `${zoneHours}:${zoneMinutes}` : 'Z'}`;
}

/** `end` is as PostgreSQL reads it: `infinity` for a licence that has none, and null where the product decides. */
export function readEndCell(cell: string): { end: string | null; problem?: never } | { end?: never; problem: string } {
  if (cell.toLowerCase() === FROM_ACTIVATION) return { end: null };
  if (NO_END.test(cell)) return { end: 'infinity' };
  if (cell.length > 64) return UNREADABLE;
  const time = TIME.exec(cell);
  const [day, other] = new Set(readings(cell.slice(0, time?.index)).flatMap(isoDay));
  if (other) return AMBIGUOUS;
  const end = day && new Date(`${day}T${time ? isoTime(time) : '23:59:59Z'}`).toJSON();
  return end && /^\d/.test(end) ? { end } : UNREADABLE;
}

/** Even if it could mean two days. */
export function isDate(cell: string): boolean {
  const read = readEndCell(cell);
  return read === AMBIGUOUS || /^\d/.test(read.end ?? '');
}
