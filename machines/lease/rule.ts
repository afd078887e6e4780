/** The three words in which the lease rules are written. A list of rules is read in order, and the first fit decides. */
import { assign } from 'xstate';
import type { Acceptance, LeaseEvent, RefusalOf } from './events.ts';
import type { Lease, LeaseState } from './lease.ts';

export interface LeaseContext {
  readonly lease: Lease;
  readonly accepted?: Acceptance;
  readonly refusal?: RefusalOf<LeaseEvent>;
  /** The device whose binding a grant replaces. */
  readonly displaced?: string | null;
}

export type EventOf<Type extends LeaseEvent['type']> = Extract<LeaseEvent, { type: Type }>;
type Test<Event> = (lease: Lease, event: Event) => boolean;

export interface Rule<Event extends LeaseEvent> {
  readonly guard?: (args: { context: LeaseContext; event: Event }) => boolean;
  readonly target?: `#lease.${LeaseState}`;
  readonly actions: ReturnType<typeof assign<LeaseContext, Event, undefined, LeaseEvent, never>>;
}

export function refuse<Event extends LeaseEvent>(refusal: RefusalOf<LeaseEvent>): Rule<Event> {
  return { actions: assign({ refusal }) };
}

export function accept<Event extends LeaseEvent>(
  accepted: Acceptance,
  effect: {
    lease?: (lease: Lease, event: Event) => Lease;
    displaced?: (lease: Lease, event: Event) => string | null;
    enter?: LeaseState;
  } = {},
): Rule<Event> {
  return {
    target: effect.enter && `#lease.${effect.enter}`,
    actions: assign(({ context: { lease }, event }) => ({
      accepted,
      lease: effect.lease?.(lease, event) ?? lease,
      displaced: effect.displaced?.(lease, event),
    })),
  };
}

export function when<Event extends LeaseEvent>(test: Test<NoInfer<Event>>, rule: Rule<Event>): Rule<Event> {
  return { ...rule, guard: ({ context, event }) => test(context.lease, event) };
}
