/** What a suite is given. A suite is a file in bench/ whose default export takes this. */
export interface Bench {
  /** Set by `--quick`: tiny sizes and short rounds, which show that a suite runs and nothing more. */
  readonly quick: boolean;
  /** Runs when the suite ends, the last one first. */
  defer(cleanUp: () => unknown): void;
  progress(text: string): void;
  /** Prints a Markdown table. */
  report(title: string, rows: Record<string, string | number>[]): void;
}

export function percentile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);

/** Three significant digits. */
export const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** The median, and how far the rounds lay from it at most. */
export function spread(values: readonly number[]): string {
  const middle = median(values);
  const furthest = Math.max(...values.map((value) => Math.abs(value - middle)));
  return `${figure(middle)} ±${Math.round((100 * furthest) / middle)}%`;
}

/** The milliseconds that each of `count` calls took, one after another. */
export async function timeEach(count: number, work: (index: number) => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  for (let index = 0; index < count; index++) {
    const start = performance.now();
    await work(index);
    times.push(performance.now() - start);
  }
  return times;
}

export function check(condition: unknown, answer: unknown): asserts condition {
  if (!condition) throw new Error(`A wrong answer: ${JSON.stringify(answer)}`);
}
