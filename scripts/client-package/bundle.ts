/** The client and its libraries as single files, which need only Node's own modules. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { PACKAGE_ROOT } from '../../src/basics/package.ts';

export const LIBRARY = 'src/client/index.ts';
export const COMMAND = 'src/seat-helper/main.ts';

/** ws is CommonJS, and requires Node's modules. */
const REQUIRE = `import { createRequire as createBundleRequire } from 'node:module';
const require = createBundleRequire(import.meta.url);`;

/** Resolves to the folders of the packages that went into the file. */
export async function bundle(entry: string, format: 'esm' | 'cjs', outfile: string): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: PACKAGE_ROOT,
    entryPoints: [entry],
    outfile,
    format,
    bundle: true,
    platform: 'node',
    target: 'node20',
    // A vendor's debugger may step into the library, but not into the command.
    minifyWhitespace: entry === COMMAND,
    metafile: true,
    banner: { js: format === 'esm' ? REQUIRE : '' },
    define: {
      // Without it, `open` uses the system's xdg-open and does not look for its own.
      'import.meta.url': 'undefined',
      // Otherwise ws loads optional native addons, from wherever it finds them.
      'process.env.WS_NO_BUFFER_UTIL': 'true',
      'process.env.WS_NO_UTF_8_VALIDATE': 'true',
    },
  });
  return Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
}

/** The name, version and licence of each bundled package, which must travel with its code. */
export function notices(folders: string[]): string {
  const sections = [...new Set(folders)].sort().map((folder) => {
    const read = (name: string): string => readFileSync(join(PACKAGE_ROOT, folder, name), 'utf8');
    const { name, version } = JSON.parse(read('package.json'));
    const licence = readdirSync(join(PACKAGE_ROOT, folder)).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} has no licence file.`);
    return `${name} ${version}\n\n${read(licence).trim()}\n`;
  });
  return sections.join(`\n${'-'.repeat(80)}\n\n`);
}
