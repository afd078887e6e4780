import {
  type AnyActorScope,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  type EventObject,
} from 'xstate';

export type Step<State, Context, Event> = (
  state: State,
  context: Context,
  event: Event,
) => { value: State; context: Context };

/**
 * Makes the function that rehydrates a flat machine from stored values and sends it one event.
 *
 * XState's own `transition()` builds a throwaway actor for each call. One inert scope serves every call here, at a
 * third of the cost. It discards effects, so a machine may use guards and `assign` alone.
 */
export function stepper<State extends string, Context, Event extends EventObject>(
  machine: AnyStateMachine,
  states: readonly State[],
): Step<State, Context, Event> {
  const self = createActor(machine);
  const ignore = (): void => {};
  const scope: AnyActorScope = {
    self,
    system: self.system,
    id: machine.id,
    sessionId: '',
    logger: ignore,
    defer: ignore,
    emit: ignore,
    stopChild: ignore,
    actionExecutor: ignore,
  };
  const resolved = new Map(states.map((value) => [value, machine.resolveState({ value, context: {} })]));

  return (state, context, event) => {
    const next = machine.transition({ ...resolved.get(state), context } as AnyMachineSnapshot, event, scope);
    // XState ignores an event that no transition takes, which would look like success.
    if (next.context === context)
      throw new Error(`The ${machine.id} machine has no rule for ${event.type} in ${state}`);
    return next;
  };
}
