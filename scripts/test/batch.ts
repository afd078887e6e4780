/** Runs test files one after another, each as a subtest. The argument is a JSON object, from names to compiled files. */
import { pathToFileURL } from 'node:url';
import tap from 'tap';

const FILE_TIMEOUT_MS = 600_000;
const EXIT_TIMEOUT_MS = 30_000;

tap.setTimeout(0);
for (const [name, path] of Object.entries<string>(JSON.parse(process.argv[2] ?? '{}'))) {
  tap.test(name, { timeout: FILE_TIMEOUT_MS }, async (subtestOfFile) => {
    Object.assign(globalThis, { subtestOfFile });
    await import(pathToFileURL(path).href);
  });
}

tap.teardown(() => {
  setTimeout(() => {
    console.error(`A test left something open: ${process.getActiveResourcesInfo().join(', ')}`);
    process.exit(1);
  }, EXIT_TIMEOUT_MS).unref();
});
