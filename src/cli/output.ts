import stringWidth from 'string-width';

/** Users' text stays text: no control character in it reaches the terminal. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function cell(value: unknown): string {
  if (value === null || value === undefined) return '-';
  if (Array.isArray(value)) return value.map(cell).join(', ') || '-';
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return printable(typeof value === 'object' ? JSON.stringify(value) : String(value));
}

function align(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [i, text] of row.entries()) widths[i] = Math.max(widths[i] ?? 0, stringWidth(text));
  const pad = (text: string, i: number): string => text + ' '.repeat((widths[i] ?? 0) - stringWidth(text));
  return rows.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

export function table<Row>(rows: readonly Row[], columns: readonly NoInfer<keyof Row & string>[]): string {
  if (rows.length === 0) return 'None.';
  const heading = columns.map((name) => name.replaceAll('_', ' ').toUpperCase());
  return align([heading, ...rows.map((row) => columns.map((name) => cell(row[name])))]);
}

/** One record, a field to a line. */
export function record(fields: object): string {
  return align(Object.entries(fields).map(([name, value]) => [name, cell(value)])) || 'Done.';
}
