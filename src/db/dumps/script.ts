/** Adapts the SQL that pg_restore prints to the database that is to run it. Rows pass through byte for byte. */
import { FIRST_BOSS_SCHEMA } from '../first-release.ts';
import { BOSS_SCHEMA, SCHEMA } from '../schemas.ts';

/** pg_restore 17 and later set this whatever the server's version, and an older server does not know it. */
const TRANSACTION_TIMEOUT = 'SET transaction_timeout = 0;';
const TRANSACTION_TIMEOUT_IF_KNOWN = `select set_config(name, '0', false) from pg_settings where name = 'transaction_timeout';`;

/** A trigger that somebody added to one of our tables, whose function no backup holds. */
const FOREIGN_TRIGGER = new RegExp(
  `^CREATE (CONSTRAINT )?TRIGGER .* EXECUTE FUNCTION (?!(${SCHEMA}|${BOSS_SCHEMA})\\.)`,
);

/** A schema's name, quoted or not, before a dot. */
function qualifier(schema: string): RegExp {
  const name = Buffer.from(schema).toString('latin1').replace(/\W/g, '\\$&');
  return new RegExp(`(?<![\\w"])"?${name}"?\\.`, 'g');
}

function adaptStatement(line: string, firstSchema: string | undefined): string {
  if (line === TRANSACTION_TIMEOUT) return TRANSACTION_TIMEOUT_IF_KNOWN;
  if (line.startsWith('INSERT INTO ')) throw new Error('A dump that was made with --inserts cannot be restored.');
  const moved = firstSchema
    ? line.replace(qualifier(firstSchema), `${SCHEMA}.`).replaceAll(FIRST_BOSS_SCHEMA, BOSS_SCHEMA)
    : line;
  return FOREIGN_TRIGGER.test(moved) ? '' : moved;
}

export async function* adaptScript(script: AsyncIterable<Buffer>, firstSchema?: string): AsyncGenerator<Buffer> {
  let inRows = false;
  const adapt = (line: string): string => {
    const isRow = inRows;
    inRows = isRow ? line !== '\\.' : /^COPY .* FROM stdin;$/.test(line);
    return `${isRow ? line : adaptStatement(line, firstSchema)}\n`;
  };
  let unfinished = '';
  for await (const chunk of script) {
    const lines = chunk.toString('latin1').split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    yield Buffer.from(lines.map(adapt).join(''), 'latin1');
  }
}
