/** The child process of parser.ts. It ends when its parent disconnects. */
import { isRefusal } from '../../basics/refusals.ts';
import { parseInventory } from './parse.ts';
import type { Parsed } from './parser.ts';

// The YAML library makes an error for each mistake in a file, and their stacks would take most of the time.
Error.stackTraceLimit = 0;

process.on('message', (source: string) => {
  const beds = parseInventory(source);
  const parsed: Parsed = isRefusal(beds) ? { detail: beds.fields.detail } : { beds };
  process.send?.(parsed);
});
