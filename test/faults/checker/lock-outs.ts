/** Longer than any lease, loan or hold of the run, and shorter than any step of its clock. */
const LONGEST_WAIT_MS = 5 * 60_000;

/**
 * No answer names a deadline further ahead than a lease can last. A repeated release names no deadline, but when the
 * lease ended, by the clock of that time.
 */
export function* lockOuts(_tenures, { seat, key, lock }) {
  for (const { op, lease, at, until } of seat.concat(key, lock)) {
    if (op !== 'release' && until - at > LONGEST_WAIT_MS) yield `at ${at}, a ${op} found ${lease} taken until ${until}`;
  }
}
