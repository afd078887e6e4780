/** MODEL_SEED and MODEL_RUNS make a longer or different search. scripts/mutants.ts shows that each suite can fail. */
import fc from 'fast-check';

const { MODEL_SEED = 1, MODEL_RUNS, MODEL_SHRINK } = process.env;

/** `play(scenario, reached)` throws at what the model cannot explain, and adds each kind of answer to `reached`. */
export async function search(t, scenarios, play, { runs, worthReaching, examples = [] }) {
  const reached = new Set();
  await fc.assert(
    fc.asyncProperty(scenarios, (scenario) => play(scenario, reached)),
    {
      seed: Number(MODEL_SEED),
      numRuns: Number(MODEL_RUNS ?? runs),
      examples,
      endOnFailure: MODEL_SHRINK === '0',
      includeErrorInReport: true,
    },
  );
  t.same(
    worthReaching.filter((answer) => !reached.has(answer)),
    [],
    'the traffic reached every kind of answer',
  );
}
