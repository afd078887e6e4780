/** MODEL_SEED and MODEL_RUNS make a longer or different search. scripts/mutants.ts shows that each suite can fail. */
import fc from 'fast-check';

const { MODEL_SEED = 1, MODEL_RUNS, MODEL_SHRINK } = process.env;

/** Races decide some answers, so the search goes on with further seeds until it has reached them all. */
const MOST_SEEDS = 5;

/** `play(scenario, reached)` throws at what the model cannot explain, and adds each kind of answer to `reached`. */
export async function search(t, scenarios, play, { runs, worthReaching, examples = [] }) {
  const reached = new Set();
  let unreached;
  for (let further = 0; further < MOST_SEEDS && unreached?.length !== 0; further++) {
    await fc.assert(
      fc.asyncProperty(scenarios, (scenario) => play(scenario, reached)),
      {
        seed: Number(MODEL_SEED) + further,
        numRuns: Number(MODEL_RUNS ?? runs),
        examples,
        endOnFailure: MODEL_SHRINK === '0',
        includeErrorInReport: true,
      },
    );
    unreached = worthReaching.filter((answer) => !reached.has(answer));
  }
  t.same(unreached, [], 'the traffic reached every kind of answer');
}
