/** Reads YAML, and so JSON, as mappings, lists and text. No value is a number or a boolean: each stays as typed. */
import { type Alias, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, type Node, visit } from 'yaml';
import { findUnstorable } from '../../http/validation.ts';
import { InventoryError, MAX_VALUES, parseDocuments, TOO_MANY_VALUES } from './syntax.ts';

const MAX_DEPTH = 16;
/** Bounds what aliases can multiply a small file into. */
const MAX_EXPANDED_CHARACTERS = 8 * 1024 * 1024;

export type YamlValue = string | Item[] | Map<string, Item>;

export interface Item {
  /** For the value of a mapping, the line of its name. */
  readonly line: number;
  readonly content: YamlValue;
}

const SYNTAX_ADVICE: Readonly<Record<string, string>> = {
  TAB_AS_INDENT: 'Indent with spaces, since YAML allows no tab there.',
  BLOCK_AS_IMPLICIT_KEY:
    'Check the indentation here and on the next line, and put quotes round a value that holds ": ".',
  MULTILINE_IMPLICIT_KEY:
    'This is not "name: value". Look for stray text, a missing or full-width colon, or a no-break space after it.',
};

class Reader {
  readonly #lines: LineCounter;
  readonly #targets = new Map<Alias, Node | undefined>();
  #characters = 0;
  #values = 0;

  constructor(root: Node, lines: LineCounter) {
    this.#lines = lines;
    // The library's own look-up walks the whole document for each alias.
    const anchors = new Map<string, Node>();
    visit(root, {
      Node: (_, node, ancestors) => {
        if (ancestors.length > 2 * MAX_DEPTH)
          throw new InventoryError(this.#lineOf(node, 1), 'This is nested too deeply.');
        if (isAlias(node)) this.#targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  read(node: unknown, line: number, depth: number): YamlValue {
    this.#characters += isScalar(node) ? String(node.value).length + 1 : 1;
    if (this.#characters > MAX_EXPANDED_CHARACTERS)
      throw new InventoryError(line, 'Aliases expand to more than 8 MiB.');
    if (!isAlias(node) && ++this.#values > MAX_VALUES)
      throw new InventoryError(line, `${TOO_MANY_VALUES}, with aliases expanded.`);
    if (depth > MAX_DEPTH) throw new InventoryError(line, 'This is nested too deeply, or an alias contains itself.');
    if (isAlias(node)) {
      const target = this.#targets.get(node);
      if (!target) throw new InventoryError(line, `No anchor &${node.source} comes before *${node.source}.`);
      return this.read(target, line, depth);
    }
    if (isSeq(node)) return node.items.map((item) => this.#item(item, this.#lineOf(item, line), depth));
    if (isMap(node)) return this.#mapping(node.items, line, depth);
    const text = isScalar(node) ? String(node.value ?? '') : '';
    const problem = findUnstorable(text);
    if (problem) throw new InventoryError(line, `Text${problem}.`);
    return text;
  }

  #item(node: unknown, line: number, depth: number): Item {
    return { line, content: this.read(node, line, depth + 1) };
  }

  #mapping(pairs: readonly { key: unknown; value: unknown }[], start: number, depth: number): Map<string, Item> {
    const entries = new Map<string, Item>();
    for (const { key, value } of pairs) {
      const { line, content: name } = this.#item(key, this.#lineOf(key, start), depth);
      if (typeof name !== 'string') throw new InventoryError(line, 'A name must be text.');
      // `{board:rpi5}` and `{note: a, b}` are valid YAML, but never what was meant.
      if (value === null) {
        throw new InventoryError(
          line,
          `"${name}" has no value. Put a space after a colon, and quotes round text with a comma.`,
        );
      }
      const first = entries.get(name);
      if (first) throw new InventoryError(line, `"${name}" is given twice. The first is on line ${first.line}.`);
      entries.set(name, this.#item(value, line, depth));
    }
    return withMerged(entries);
  }

  #lineOf(node: unknown, otherwise: number): number {
    return isNode(node) && node.range ? this.#lines.linePos(node.range[0]).line : otherwise;
  }
}

/** `<<` brings in other mappings. A mapping's own entries win, and then the earliest of those brought in. */
function withMerged(own: Map<string, Item>): Map<string, Item> {
  const merge = own.get('<<');
  if (!merge) return own;
  own.delete('<<');
  const merged = new Map<string, Item>();
  for (const { content } of Array.isArray(merge.content) ? merge.content : [merge]) {
    if (!(content instanceof Map)) throw new InventoryError(merge.line, '<< takes a mapping, or a list of them.');
    for (const [name, item] of content) if (!merged.has(name)) merged.set(name, item);
  }
  return new Map([...merged, ...own]);
}

/** Throws an `InventoryError`. */
export function readDocument(text: string): Item {
  if (findUnstorable(text)) {
    const line = text.split('\n').findIndex((each) => findUnstorable(each)) + 1;
    throw new InventoryError(line, 'This holds a NUL or a lone surrogate. Save the file as UTF-8.');
  }
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const documents = parseDocuments(text, lineCounter);
  const [error] = documents.flatMap(({ errors }) => errors);
  if (error) throw new InventoryError(lineAt(error.pos[0]), SYNTAX_ADVICE[error.code] ?? `${error.message}.`);
  const [tag] = documents.flatMap(({ warnings }) => warnings).filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
  if (tag)
    throw new InventoryError(lineAt(tag.pos[0]), 'Tags are not read. Put quotes round a value that begins with "!".');

  const [root, second] = documents.flatMap(({ contents }) =>
    contents === null || (isScalar(contents) && !contents.value) ? [] : [contents],
  );
  if (!root) throw new InventoryError(1, 'The file is empty.');
  if (second)
    throw new InventoryError(lineAt(second.range[0]), 'A second document begins here. Keep every bed in one.');
  const line = lineAt(root.range[0]);
  return { line, content: new Reader(root, lineCounter).read(root, line, 0) };
}
