/** Markup in which every interpolated value is text, unless it is markup itself. Always quote attribute values. */
class Markup {
  readonly #source: string;

  constructor(source: string) {
    this.#source = source;
  }

  toString(): string {
    return this.#source;
  }
}

export type Html = Markup;

/** `false`, `null` and `undefined` show nothing, so that `condition && html` reads well. */
export type Content = Html | string | number | false | null | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.toString();
  if (content === false || content === null || content === undefined) return '';
  if (typeof content === 'object') return content.map(render).join('');
  return String(content).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Markup(String.raw({ raw: parts }, ...values.map(render)));
}

/** Only for what `toString` gave, and nobody could change since. */
export const restoreHtml = (source: string): Html => new Markup(source);

/** A path with a query, less the values that are empty. */
export function href(path: string, query: Readonly<Record<string, string | undefined>>): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value) search.set(name, value);
  return search.size > 0 ? `${path}?${search}` : path;
}
