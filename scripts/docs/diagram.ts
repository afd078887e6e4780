import type { AnyStateMachine } from 'xstate';

/** The rules of a state, then the machine's own, up to the first that always fits. */
export function diagram(
  machine: AnyStateMachine,
  shows: (state: string, event: string) => boolean = () => true,
): string {
  const edges = Object.values(machine.states).flatMap((state) => {
    const eventsByTarget = new Map<string, Set<string>>();
    for (const event of machine.events.filter((each) => shows(state.key, each))) {
      const rules = [state, machine.root].flatMap((node) => node.transitions.get(event) ?? []);
      const reachable = rules.slice(0, rules.findIndex(({ guard }) => !guard) + 1 || undefined);
      for (const { key } of reachable.flatMap(({ target }) => target ?? [])) {
        if (key !== state.key) eventsByTarget.set(key, (eventsByTarget.get(key) ?? new Set()).add(event));
      }
    }
    return [...eventsByTarget].map(([target, events]) => `  ${state.key} --> ${target}: ${[...events].join(', ')}`);
  });
  return ['```mermaid', 'stateDiagram-v2', `  [*] --> ${machine.config.initial}`, ...edges, '```'].join('\n');
}
