/** Parses a large inventory in a process of its own. Seconds of parsing here would hold up every heartbeat. */

import { fork } from 'node:child_process';
import { extname } from 'node:path';
import pLimit from 'p-limit';
import { type Outcome, refuse } from '../../basics/refusals.ts';
import type { Bed } from './bed.ts';
import { parseInventory } from './parse.ts';

/** A few hundred beds, which take less time to parse than a process takes to start. */
const MOST_PARSED_IN_PLACE = 32 * 1024;
const PROGRAM = new URL(`./parser-process${extname(import.meta.url)}`, import.meta.url);

export type Parsed = { readonly beds: Bed[] } | { readonly detail: string | undefined };

function parseInChild(source: string): Promise<Parsed> {
  return new Promise((resolve, reject) => {
    const child = fork(PROGRAM, { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
    child.once('message', (parsed: Parsed) => {
      resolve(parsed);
      child.disconnect();
    });
    child.on('error', reject);
    child.once('exit', (code, signal) => reject(new Error(`The inventory's parser ended with ${signal ?? code}`)));
    child.send(source);
  });
}

/** Large files take turns, which bounds the memory that they need. */
export function inventoryParser(): (source: string) => Promise<Outcome<Bed[]>> {
  const inTurn = pLimit(1);
  return async (source) => {
    // An alias, which begins with `*`, can make a small file stand for a large one.
    if (source.length <= MOST_PARSED_IN_PLACE && !source.includes('*')) return parseInventory(source);
    const parsed = await inTurn(parseInChild, source);
    return 'beds' in parsed ? parsed.beds : refuse('invalid_request', parsed);
  };
}
