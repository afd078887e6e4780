import { type Inventory, type Labels, matching } from '../inventory/bed.ts';
import { labelsInWords, listed, quoted } from '../wording.ts';

const MOST_SUGGESTED = 10;

function whyNot(inventory: Inventory, name: string, value: string): string | undefined {
  const labels = [...inventory.beds.values()].map((bed) => bed.labels);
  const values = new Set(labels.flatMap((each) => (Object.hasOwn(each, name) ? (each[name] ?? []) : [])));
  if (values.has(value)) return undefined;
  if (values.size > 0) {
    return `No bed has ${name}=${value}. The values of ${name} are ${listed([...values].map(quoted), MOST_SUGGESTED)}.`;
  }
  const names = [...new Set(labels.flatMap(Object.keys))];
  return `No bed has a label ${quoted(name)}. The labels in use are ${listed(names, MOST_SUGGESTED) || 'none'}.`;
}

/** Names the label that no bed has, or else says that no bed has them together. */
export function whyNothingMatches(inventory: Inventory, need: Labels): string {
  if (inventory.version === 0) return 'No inventory has been published.';
  if (inventory.beds.size === 0) return 'The inventory has no beds.';
  const counts: string[] = [];
  for (const [name, value] of Object.entries(need)) {
    const why = whyNot(inventory, name, value);
    if (why) return why;
    counts.push(`${matching(inventory, { [name]: value }).length} with ${name}=${value}`);
  }
  return `No bed has all of ${labelsInWords(need)}. The inventory has ${listed(counts)}.`;
}
