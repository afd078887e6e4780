import type { BatchResult } from './run-batch.ts';

const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

const PASSED_FILE = /^ok \d+ - (\S+) # time=([\d.]+)ms$/gm;
/** The lines of TAP that say nothing about a failure. */
const UNEVENTFUL = /^ *(ok \d+.*|# Subtest.*|1\.\.\d+|TAP version.*)?\n/gm;

export class Report {
  readonly #verbose: boolean;
  readonly #failed: string[] = [];
  #files = 0;
  #assertions = 0;

  constructor(verbose: boolean) {
    this.#verbose = verbose;
  }

  add(files: string[], { passed, output }: BatchResult): void {
    const times = new Map([...output.matchAll(PASSED_FILE)].map(([, file, ms]) => [file, Number(ms)]));
    const failed = files.filter((file) => !times.has(file));
    // A fault after a file's end, such as a rejection that nothing awaited, could be any file's.
    if (!passed && failed.length === 0) failed.push(...files);
    if (this.#verbose) console.log(output);
    else if (failed.length > 0) console.log(output.replace(UNEVENTFUL, ''));
    for (const file of files) {
      console.log(failed.includes(file) ? `FAILED ${file}` : `ok     ${file} (${seconds(times.get(file) ?? 0)})`);
    }
    this.#failed.push(...failed);
    this.#files += files.length;
    this.#assertions += Number(/^# \{ total: (\d+),/m.exec(output)?.[1] ?? 0);
  }

  /** Returns whether every file passed. */
  conclude(): boolean {
    const passed = this.#files - this.#failed.length;
    console.log(
      `\n${passed} of ${this.#files} files passed (${this.#assertions} assertions, ${seconds(performance.now())})`,
    );
    for (const file of this.#failed) console.log(`FAILED ${file}`);
    return this.#failed.length === 0;
  }
}
