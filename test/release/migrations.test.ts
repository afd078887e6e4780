import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { MIGRATIONS_DIRECTORY } from '../../src/db/migrations/plan.ts';

t.test('the released migrations keep their names and bytes, and every new one comes after them', async (t) => {
  const released = readFileSync(new URL('migrations.sha256', import.meta.url), 'utf8')
    .trim()
    .split('\n');
  const present = readdirSync(MIGRATIONS_DIRECTORY)
    .sort()
    .map((name) => {
      const bytes = readFileSync(join(MIGRATIONS_DIRECTORY, name));
      return `${createHash('sha256').update(bytes).digest('hex')}  ${name}`;
    });
  t.strictSame(present.slice(0, released.length), released, 'if not, undo the change and add a migration');
});
