/** Giving each slot of a request an option of its own: a matching in a bipartite graph, by augmenting paths. */

/** The names of the options that would do for it. */
export type Slot = ReadonlySet<string>;

/**
 * Fills as many slots as can be filled, and gives the options in the order of their slots. An option may be moved to
 * another slot to make room, but is never dropped, so earlier options are always preferred to later ones.
 */
export function fillSlots<Option extends { name: string }>(
  slots: readonly Slot[],
  options: Iterable<Option>,
): Option[] {
  const filled: (Option | undefined)[] = slots.map(() => undefined);
  // A slot from which no empty one could be reached stays so until an option has been placed.
  const tried = new Set<number>();

  function place(option: Option): boolean {
    let found = slots.findIndex((slot, index) => !filled[index] && slot.has(option.name));
    if (found < 0) found = slots.findIndex((slot, index) => slot.has(option.name) && vacate(index));
    if (found >= 0) filled[found] = option;
    return found >= 0;
  }
  function vacate(index: number): boolean {
    const occupant = filled[index];
    if (!occupant || tried.has(index)) return false;
    tried.add(index);
    return place(occupant);
  }

  for (const option of options) {
    if (place(option)) tried.clear();
    if (!filled.includes(undefined)) break;
  }
  return filled.filter((option) => option !== undefined);
}
