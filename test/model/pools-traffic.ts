/** Scenarios for a pool: rounds of intentions, which become requests as a run unfolds. */
import fc from 'fast-check';
import { MEMBERS } from './pools-model.ts';
import { intent, oneOf } from './seats-traffic.ts';

export const SEATS = 3;

const user = oneOf(...MEMBERS);
/** One of the latest leases, sent by its holder or by someone else. */
const lease = { back: oneOf(0, 0, 0, 1, 1, 2, 3, 5), user: oneOf(...Array(9).fill(null), ...MEMBERS) };

const step = fc.record({
  intent: fc.oneof(
    intent(12, 'acquire', { user, borrow: oneOf(...Array(8).fill(undefined), 30, 600, 601) }),
    intent(5, 'retry', lease),
    intent(7, 'heartbeat', lease),
    intent(7, 'release', lease),
    intent(1, 'transfer', lease),
    intent(1, 'acquireSeat', lease),
    intent(3, 'fence', lease),
    intent(4, 'join', { user }),
    intent(2, 'leave', { user }),
    intent(2, 'resize', { seats: oneOf(0, 1, 2, 2, SEATS, SEATS) }),
  ),
  server: fc.nat(1),
  twice: oneOf(false, false, false, true),
});

/** The clock moves between rounds. */
export const scenario = fc.noBias(
  fc.array(
    fc.record({
      tickMs: oneOf(0, 0, 0, 1000, 1000, 60_000, 'to a deadline'),
      steps: fc.array(step, { minLength: 1, maxLength: 3 }),
    }),
    { maxLength: 40, size: 'max' },
  ),
);

export class Traffic {
  #leases = [];
  #instances = 0;

  tick({ tickMs }, { now, permits }) {
    const ahead = Object.values(permits)
      .map(({ deadline }) => deadline - now)
      .filter((ms) => ms > 0);
    return { kind: 'tick', ms: tickMs === 'to a deadline' ? Math.min(...ahead, 120_000) : tickMs };
  }

  /** The requests to send at once, each as `[server, request]`. One sent `twice` goes to both servers. */
  nextRound({ steps }) {
    return steps.flatMap(({ intent, server, twice }) => {
      const request = this.#request(intent);
      return request ? (twice ? [0, 1] : [server]).map((index) => [index, request]) : [];
    });
  }

  learn(round) {
    for (const { request, answer } of round) {
      const { authorization_id: seat, lease_id: id, generation } = answer.data ?? {};
      if (seat && !this.#leases.some((known) => known.id === id))
        this.#leases.push({ ...request, seat, id, generation });
    }
  }

  #request(intent) {
    if (intent.kind === 'acquire') return { ...intent, instance: `instance-${this.#instances++}` };
    if (!('back' in intent)) return { ...intent };
    const lease = this.#leases.at(-1 - intent.back);
    return (
      lease && { ...lease, kind: intent.kind === 'retry' ? 'acquire' : intent.kind, user: intent.user ?? lease.user }
    );
  }
}
