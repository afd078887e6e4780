/**
 * Turns the database's times into the machine's, so that no other rule needs to know of clock steps. The clock's offsets lie
 * so far apart that a time shows under which one it was read.
 */
const NEAR_MS = 10 * 60_000;

/** A record with a time of the database's also gets its `era`: the number of steps before that time was read. */
export function inMachineTime(records) {
  const offsets = [{ sent: -Infinity, offsetMs: 0 }, ...records.filter(({ kind }) => kind === 'clock')];
  if (offsets.length === 1) return records;
  const lastDeadlines = new Map();

  return records.map((record) => {
    const { kind, lease, at, until, ended } = record;
    if (!(at ?? until)) return record;
    // A final row was last written at about the time of its lease's last permit.
    const [time, near] = kind === 'stored' ? [until, lastDeadlines.get(lease)] : [at ?? until, ended];
    const era = offsets.findLastIndex(
      ({ sent, offsetMs }) => !(sent > ended) && Math.abs(time - offsetMs - near) < NEAR_MS,
    );
    const { offsetMs = 0 } = offsets[era] ?? {};
    if (record.outcome === 'ok' && until) lastDeadlines.set(lease, until - offsetMs);
    return { ...record, era, at: at && at - offsetMs, until: until && until - offsetMs };
  });
}
