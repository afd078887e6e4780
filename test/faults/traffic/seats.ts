/** Programs that fight over seats: they acquire, renew, transfer and release, and some vanish or speak out of turn. */
import { randomUUID } from 'node:crypto';
import { seatRecord } from './answers.mjs';
import { bearer } from './caller.ts';

const DEVICES = ['the-first-device-0000', 'the-second-device-000'];
/** A seat that is abandoned is useless for a minute, so only this share of them ever is. */
const ABANDONED_SHARE = 0.25;

/** Returns one program's life, which any number of actors may live at once. */
export function seatTraffic(traffic, { token, seats }) {
  const { history } = traffic;
  const headers = bearer(token);
  /** Claims whose holders have vanished, each with a time near its deadline at which it is heard from once more. */
  const sleepers = [];

  return async (caller, random) => {
    let answer;
    const ask = (op, body, attempts?) =>
      caller.insist(
        async () => {
          const sent = Date.now();
          answer = await caller.post(`/api/v1/auth/leases/${op}`, body, headers);
          return history.add(seatRecord(op, body, sent, answer));
        },
        traffic,
        attempts,
      );

    if (sleepers[0]?.wakesAt <= Date.now()) return ask('heartbeat', sleepers.shift().claim);

    const index = random.below(seats.length);
    const target = { authorization_id: seats[index], device_id: random.pick(DEVICES) };
    const attempt = { ...target, instance_id: randomUUID() };
    const grant = await ask('acquire', attempt);
    if (grant.outcome === 'lease_conflict' && random.chance(0.02)) await ask('transfer', target, 1);
    if (grant.outcome !== 'ok') return;

    const claim = { ...attempt, lease_id: answer.data.lease_id, generation: grant.generation };
    let { until } = grant;
    for (let beats = random.below(12); beats > 0; beats--) {
      const renewal = await ask('heartbeat', claim, 1);
      if (renewal.outcome !== 'ok') break;
      until = renewal.until;
    }
    if (index < seats.length * ABANDONED_SHARE && random.chance(0.1)) {
      return sleepers.push({ claim, wakesAt: until - 200 + random.below(1000) });
    }
    await ask('release', claim);
    if (random.chance(0.05)) await ask('heartbeat', claim, 1);
    if (random.chance(0.05)) await ask('acquire', attempt, 1);
  };
}
