/** Scenarios are lists of intentions, such as "renew the lease before last", which become requests as a run unfolds. */
import fc from 'fast-check';

const DEVICES = ['laptop', 'desktop', 'tablet'];

export const oneOf = (...values) => fc.nat(values.length - 1).map((index) => values[index]);
export const intent = (weight, kind, fields = {}) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), ...fields }),
});

const device = oneOf(...DEVICES);
const back = oneOf(0, 0, 0, 0, 0, 0, 1, 2);
const claim = { back, wrong: oneOf(...Array(16).fill(null), 'device', 'instance', 'id', 'generation') };

const anyIntent = fc.oneof(
  intent(12, 'acquire', { device: oneOf(...DEVICES, 'target', 'target', 'holder') }),
  intent(3, 'acquire', { device: oneOf(...DEVICES, 'target'), borrow: oneOf(30, 300, 600, 601) }),
  intent(3, 'acquireAsBefore', { back, device: oneOf('holder', 'holder', ...DEVICES) }),
  intent(7, 'heartbeat', claim),
  intent(2, 'watch', claim),
  intent(6, 'release', claim),
  intent(5, 'transfer', { device: oneOf(...DEVICES, 'holder') }),
  intent(4, 'bind', { device }),
  intent(3, 'unbind', { device: oneOf(...DEVICES, 'holder', 'holder') }),
  intent(5, 'fence', { back }),
  intent(2, 'disable', { what: oneOf('authorization', 'authorization', 'user', 'application', 'borrowing') }),
  intent(4, 'tick', { ms: oneOf(1, 1000, 30_000, 60_000, 120_000) }),
  intent(4, 'tickToDeadline', { ms: oneOf(0, 0, -1, 1) }),
  intent(5, 'repeat', { back: fc.nat(12) }),
);

/** A `late` request is made now and arrives that many rounds later. One sent `twice` goes to both servers. */
const step = fc.record({
  intent: anyIntent,
  server: fc.nat(1),
  jitterMs: oneOf(0, 0, 0, 1, 3),
  late: oneOf(0, 0, 0, 0, 0, 0, 1, 4),
  twice: oneOf(false, false, false, false, false, true),
});

export const scenario = fc.noBias(
  fc.record({
    maxDevices: oneOf(1, 2, 2, 3),
    maxTransfers: oneOf(null, null, null, 1, 3),
    clockStepsBack: oneOf(false, false, false, true),
    endsInSeconds: oneOf(null, null, null, 500),
    rounds: fc.array(fc.record({ steps: fc.array(step, { minLength: 1, maxLength: 4 }), restores: fc.boolean() }), {
      maxLength: 50,
      size: 'max',
    }),
  }),
);

const NO_LEASE = { device: 'laptop', instance: 'nobody', id: 'none', generation: 0 };

export class Traffic {
  #leases = [];
  #made = [];
  #due = new Map();
  #round = 0;
  #direction;

  constructor({ clockStepsBack }) {
    this.#direction = clockStepsBack ? -1 : 1;
  }

  /** The requests to send at once, each as `{request, server, jitterMs}`. `seat` only steers them to where it matters. */
  nextRound({ steps, restores }, seat) {
    const add = (round, send) => this.#due.set(round, [...(this.#due.get(round) ?? []), send]);
    for (const { intent, server, jitterMs, late, twice } of steps) {
      const request = this.#request(intent, seat);
      this.#made.push(request);
      add(this.#round + late, { request, server, jitterMs });
      if (twice) add(this.#round, { request, server: 1 - server, jitterMs: 0 });
    }
    for (const [what, on] of Object.entries(seat.switches)) {
      if (restores && !on) add(this.#round, { request: { kind: 'flip', what, on: true }, server: 0, jitterMs: 0 });
    }
    const sends = this.#due.get(this.#round++) ?? [];
    const whileClockMoves = sends.some(({ request }) => request.kind === 'tick');
    return sends.map((send) =>
      send.request.kind === 'fence' ? { ...send, request: { ...send.request, whileClockMoves } } : send,
    );
  }

  learn(round) {
    for (const { request, answer } of round) {
      if (request.kind !== 'acquire' || !answer.data) continue;
      const { lease_id: id, generation } = answer.data;
      this.#leases[generation - 1] = {
        device: request.device,
        instance: request.instance,
        borrow: request.borrow,
        id,
        generation,
      };
    }
  }

  #request(intent, seat) {
    const { kind } = intent;
    const lease = this.#leases.at(-1 - (intent.back ?? 0)) ?? NO_LEASE;
    const device = { holder: lease.device, target: seat.target ?? lease.device }[intent.device] ?? intent.device;
    switch (kind) {
      case 'acquire':
        return { kind, device, instance: `instance-${this.#made.length}`, borrow: intent.borrow };
      case 'acquireAsBefore':
        return { kind: 'acquire', device, instance: lease.instance, borrow: lease.borrow };
      case 'transfer':
      case 'bind':
        return { kind, device };
      case 'unbind':
        return { kind, id: seat.bindings[device]?.id ?? 'none' };
      case 'fence':
        return { kind, generation: lease.generation };
      case 'disable':
        return { kind: 'flip', what: intent.what, on: false };
      case 'tick':
        return { kind, ms: intent.ms * this.#direction };
      case 'tickToDeadline':
        return { kind: 'tick', ms: Math.max(0, (seat.permit?.deadline ?? 0) + intent.ms - seat.now) };
      case 'repeat':
        return this.#made.at(-1 - intent.back) ?? { kind: 'tick', ms: 0 };
      default: {
        const wrong = { device: 'unknown', instance: 'unknown', id: 'unknown', generation: lease.generation + 1 };
        return { kind, ...lease, ...(intent.wrong && { [intent.wrong]: wrong[intent.wrong] }) };
      }
    }
  }
}
