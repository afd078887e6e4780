/** Picks Leasehold's part of a dump, which may be of a whole database: other applications' tables, extensions and all. */
import { FIRST_BOSS_SCHEMA, FIRST_DOMAIN, FIRST_FUNCTIONS, FIRST_TABLES } from '../first-release.ts';
import { BOSS_SCHEMA, SCHEMA } from '../schemas.ts';

export interface Contents {
  /** For `pg_restore --use-list`. */
  readonly list: string;
  /** In a dump of release 0.1.0, the schema that its tables were in. */
  readonly firstSchema?: string;
}

const OBJECTS = ['TABLE', 'FUNCTION', 'DOMAIN', 'TYPE', 'VIEW', 'AGGREGATE', 'PROCEDURE'];
const PARTS = [
  ...['TABLE DATA', 'TABLE ATTACH', 'SEQUENCE', 'SEQUENCE SET', 'SEQUENCE OWNED BY', 'DEFAULT'],
  ...['CONSTRAINT', 'CHECK CONSTRAINT', 'FK CONSTRAINT', 'INDEX', 'INDEX ATTACH', 'TRIGGER'],
];
const KINDS = [...OBJECTS, ...PARTS].sort((a, b) => b.length - a.length).join('|');

/** Its id, its kind, then its schema, name and owner, and on a line of their own the ids that it depends on. */
const ENTRY = new RegExp(`^(\\d+); \\d+ \\d+ (${KINDS}) (.*)(?:\\n;\\tdepends on: (.*))?`, 'gm');

/** The schema of an argument's type, in a function's name. */
const TYPE_SCHEMA = /(?<=\(|, )[^,()]+\./g;

/** `listing` is what `pg_restore --list --verbose` prints, where an entry comes after those that it depends on. */
export function selectContents(listing: string): Contents | undefined {
  const isCurrent = listing.includes(` TABLE ${BOSS_SCHEMA} version `);
  const schema = isCurrent ? SCHEMA : / FUNCTION (.+) leasehold_now\(\) /.exec(listing)?.[1];
  if (!listing.includes(` TABLE DATA ${schema} leases `)) return undefined;
  const ownSchemas = isCurrent ? [SCHEMA, BOSS_SCHEMA] : [FIRST_BOSS_SCHEMA];
  const firstObjects = [FIRST_DOMAIN, ...FIRST_TABLES, ...FIRST_FUNCTIONS].map((name) => `${schema} ${name}`);

  const ids = new Set<string>();
  for (const [, id = '', kind = '', rest = '', dependencies] of listing.matchAll(ENTRY)) {
    const begins = (words: string): boolean => rest.replace(TYPE_SCHEMA, '').startsWith(`${words} `);
    const isFirst = (): boolean =>
      OBJECTS.includes(kind)
        ? firstObjects.some(begins)
        : Boolean(dependencies?.split(' ').every((each) => ids.has(each)));
    if (ownSchemas.some(begins) || (!isCurrent && isFirst())) ids.add(id);
  }
  return { list: [...ids].map((id) => `${id};\n`).join(''), firstSchema: isCurrent ? undefined : schema };
}
