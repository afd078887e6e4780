/** A row of a table, by the headings of its columns. */
export type Row = Record<string, string | number>;

/** What a suite is given. A suite is a file in bench/ whose default export takes this. */
export interface Bench {
  /** Set by `--quick`: tiny sizes and short rounds, which show that a suite runs and nothing more. */
  readonly quick: boolean;
  /** Set by `--record`: the figures replace those in the manual. */
  readonly record: boolean;
  /** Runs when the suite ends, the last one first. */
  defer(cleanUp: () => unknown): void;
  progress(text: string): void;
  /** Prints a Markdown table. */
  report(rows: readonly Row[]): void;
}

/** Runs a part of a suite, and cleans up after it as soon as it ends. */
export async function withCleanUps<Result>(bench: Bench, part: (bench: Bench) => Promise<Result>): Promise<Result> {
  const cleanUps: (() => unknown)[] = [];
  const cleanUp = async (): Promise<void> => {
    while (cleanUps.length > 0) await cleanUps.pop()?.();
  };
  bench.defer(cleanUp);
  return part({ ...bench, defer: (action) => cleanUps.push(action) }).finally(cleanUp);
}

export function percentile(values: readonly number[], fraction: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * fraction))] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);

/** Three significant digits. */
export const figure = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 });

/** How far the furthest round of any of these series lay from that series' median. */
export function spread(...series: (readonly number[])[]): string {
  const shares = series.flatMap((rounds) => rounds.map((value) => Math.abs(value / median(rounds) - 1)));
  return `${Math.round(100 * Math.max(...shares))}%`;
}

/** The columns that compare two series of rates. */
export function comparison(headings: [string, string], first: readonly number[], second: readonly number[]): Row {
  return {
    [headings[0]]: median(first),
    [headings[1]]: median(second),
    Ratio: `${(median(first) / median(second)).toFixed(2)}x`,
    Spread: spread(first, second),
  };
}

/** Measures each of these in turn, five times over, so that all meet the same changes in the machine's speed. */
export async function alternate<Name extends string, Result>(
  bench: Bench,
  names: readonly Name[],
  measure: (name: Name) => Promise<Result>,
): Promise<(name: Name) => Result[]> {
  const rounds = bench.quick ? 1 : 5;
  const results = new Map<Name, Result[]>(names.map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    bench.progress(`round ${round} of ${rounds}`);
    for (const name of names) results.get(name)?.push(await measure(name));
  }
  return (name) => results.get(name) ?? [];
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
