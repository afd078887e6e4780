/** A clock for other programs, through libfaketime. Their monotonic clock stays true, as it does in a real step. */
import { execFileSync } from 'node:child_process';
import { chmodSync, renameSync, writeFileSync } from 'node:fs';

/** Whoever runs with `env` must be able to read `file`. */
export function fakeClock(file) {
  const clock = {
    env: {
      LD_PRELOAD: execFileSync('faketime', ['-f', '+0', 'printenv', 'LD_PRELOAD'], { encoding: 'utf8' }).trim(),
      FAKETIME_TIMESTAMP_FILE: file,
      FAKETIME_NO_CACHE: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
    },
    /** Sets how far it is ahead of this machine's. */
    set(seconds) {
      writeFileSync(`${file}.new`, `${seconds < 0 ? '' : '+'}${seconds}\n`);
      chmodSync(`${file}.new`, 0o644);
      renameSync(`${file}.new`, file);
    },
  };
  clock.set(0);
  return clock;
}
