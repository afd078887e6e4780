/**
 * However often it is retried, a file is imported whole and once, a code or a trial makes one authorization with its
 * product's features, and an extension adds its days once. Each product has one of each, and none may be refused.
 */
import { groupBy } from './tenures.ts';

const succeeded = (tries) => tries.filter(({ outcome }) => outcome === 'ok');

/** What a step that adds `amount` may have added: with no answer, it may not have happened. */
function mayHaveAdded(tries, amount) {
  if (tries.length === 0) return [0];
  return succeeded(tries).length > 0 ? [amount] : [0, amount];
}

function* misgranted(product, tries, rows) {
  if (rows.length > Math.min(tries.length, 1)) yield `${product} has ${rows.length} authorizations from one request`;
  for (const { id, features, asked } of succeeded(tries)) {
    if (!rows.some((row) => row.id === id)) yield `${id} is not stored`;
    if (`${features}` !== `${asked.features}`) yield `${id} came with the features ${features}`;
  }
}

function* faultsOf(product, steps, codeCount, sold) {
  const [imports, activations, trials, extensions] = ['import', 'activate', 'trial', 'extend'].map((wanted) =>
    steps.filter(({ op }) => op === wanted),
  );
  if (!mayHaveAdded(imports, imports[0]?.asked.count).includes(codeCount))
    yield `${product} ends with ${codeCount} codes`;
  const [bought, tried] = [false, true].map((wanted) => sold.filter(({ trial }) => trial === wanted));
  yield* misgranted(product, activations, bought);
  yield* misgranted(product, trials, tried);
  for (const { id, days } of tried) {
    const added = days - trials.at(-1)?.asked.days;
    if (!mayHaveAdded(extensions, extensions[0]?.asked.days).includes(added)) yield `${id} ends with ${days} days`;
  }
}

export function* missoldLicences(_tenures, { sale: steps }, { leases, codes = [], sold = [] }) {
  for (const { op, product, outcome } of steps) {
    if (!['ok', 'unknown'].includes(outcome)) yield `the ${op} for ${product} got ${outcome}`;
  }
  if (!leases) return;
  const codeCounts = new Map(codes.map(({ product, count }) => [product, count]));
  const soldOf = groupBy(sold, ({ product }) => product);
  for (const [product, own] of groupBy(steps, ({ product }) => product)) {
    yield* faultsOf(product, own, codeCounts.get(product) ?? 0, soldOf.get(product) ?? []);
  }
}
