import type { Inventory } from '../inventory/bed.ts';
import { matching, type Selector, selectorInWords } from '../selectors.ts';
import { listed, quoted } from '../wording.ts';

const MOST_SUGGESTED = 10;

function whyNot(inventory: Inventory, name: string, requirement: string): string {
  const labels = [...inventory.beds.values()].map((bed) => bed.labels);
  const values = new Set(labels.flatMap((each) => (Object.hasOwn(each, name) ? (each[name] ?? []) : [])));
  if (values.size > 0) {
    return `No bed has ${requirement}. The values of ${name} are ${listed([...values].map(quoted), MOST_SUGGESTED)}.`;
  }
  const names = [...new Set(labels.flatMap(Object.keys))];
  return `No bed has a label ${quoted(name)}. The labels in use are ${listed(names, MOST_SUGGESTED) || 'none'}.`;
}

/** Names the label that no bed has, or else says that no bed has them together. */
export function whyNothingMatches(inventory: Inventory, selector: Selector): string {
  if (inventory.version === 0) return 'No inventory has been published.';
  if (inventory.beds.size === 0) return 'The inventory has no beds.';
  const counts: string[] = [];
  for (const requirement of selector) {
    const { length } = matching(inventory, [requirement]);
    if (length === 0) return whyNot(inventory, requirement.label, requirement.text);
    counts.push(`${length} with ${requirement.text}`);
  }
  return `No bed has all of ${selectorInWords(selector)}. The inventory has ${listed(counts)}.`;
}
