import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';

// The package names itself, which gives one answer whether this file runs from the source or from the build.
const manifestPath = createRequire(import.meta.url).resolve('leasehold/package.json');

export const PACKAGE_ROOT: string = dirname(manifestPath);
export const VERSION: string = JSON.parse(readFileSync(manifestPath, 'utf8')).version;
