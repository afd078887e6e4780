/** Common passwords and their usual variations, as zxcvbn knows them. */
import type { ZxcvbnFactory } from '@zxcvbn-ts/core';

/** zxcvbn's score for a password that takes over a million guesses. */
const MIN_SCORE = 2;
/** No list holds a longer password, and the time to judge one grows faster than its length. */
const LONGEST_COMMON = 64;

// The list takes 20 MB, which a process that sets no password is spared.
let loading: Promise<ZxcvbnFactory> | undefined;

async function load(): Promise<ZxcvbnFactory> {
  const [core, common] = await Promise.all([import('@zxcvbn-ts/core'), import('@zxcvbn-ts/language-common')]);
  return new core.ZxcvbnFactory({ dictionary: common.dictionary, graphs: common.adjacencyGraphs });
}

/** `name` is the user's, which a guesser tries first. */
export async function isCommonPassword(password: string, name = ''): Promise<boolean> {
  if (password.length > LONGEST_COMMON) return false;
  loading ??= load();
  return (await loading).check(password, ['leasehold', name]).score < MIN_SCORE;
}
