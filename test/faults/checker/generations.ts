/** A generation of a lease has one holder, a holder has one generation, and a later holder has a higher one. */
export function* reusedGenerations({ all, byLease }) {
  const holders = new Map();
  for (const { lease, holder, generations, permits } of all) {
    if (permits.some((permit) => permit.lease !== lease)) yield `${holder} was given a seat besides ${lease}`;
    if (generations.size > 1) yield `${holder} was given generations ${[...generations]} of ${lease}`;
    for (const generation of generations) {
      const name = `generation ${generation} of ${lease}`;
      if (holders.has(name)) yield `${holders.get(name)} and ${holder} were both given ${name}`;
      holders.set(name, holder);
    }
  }
  for (const tenures of byLease.values()) {
    let highest;
    for (const { lease, holder, generations, start } of tenures) {
      const [generation] = generations;
      if (generation < highest?.generation && start > highest.start) {
        yield `${holder} was given generation ${generation} of ${lease} after ${highest.generation}`;
      } else if (generation !== undefined) highest = { generation, start };
    }
  }
}
