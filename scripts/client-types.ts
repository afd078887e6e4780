/** Writes the declarations of `leasehold/client` into dist/. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/basics/package.ts';
import { clientDeclarations } from './client-package/declarations.ts';

for (const [name, text] of clientDeclarations()) writeFileSync(join(PACKAGE_ROOT, 'dist/src/client', name), text);
