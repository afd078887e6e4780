/**
 * Programs that fight over seats, their own and a pool's: they acquire, borrow, renew, transfer and release, and some
 * vanish or speak out of turn.
 */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { seatRecord } from './answers.mjs';
import { bearer } from './caller.ts';

const DEVICES = ['the-first-device-0000', 'the-second-device-000'];
/** A seat that is abandoned is useless for a minute, so only this share of them ever is. */
const ABANDONED_SHARE = 0.25;
export const LONGEST_BORROWING_SECONDS = 70;

/** Returns one program's life, which any number of actors may live at once. */
export function seatTraffic(traffic, { token, seats }, { pool_id, members }) {
  /** Claims whose holders have vanished, each with a time near its deadline at which it is heard from once more. */
  const sleepers = [];

  function choose(random) {
    const device_id = random.pick(DEVICES);
    if (random.chance(0.1)) {
      return {
        headers: bearer(random.pick(members).token),
        target: { pool_id, device_id },
        vanishes: random.chance(0.001),
      };
    }
    const index = random.below(seats.length);
    const vanishes = index < seats.length * ABANDONED_SHARE && random.chance(0.1);
    return { headers: bearer(token), target: { authorization_id: seats[index], device_id }, vanishes };
  }

  return async (caller, random) => {
    const sleeper = sleepers[0]?.wakesAt <= Date.now() && sleepers.shift();
    const { headers, target, vanishes } = sleeper || choose(random);
    let answer;
    async function send(op, body) {
      const sent = Date.now();
      answer = await caller.post(`/api/v1/auth/leases/${op}`, body, headers);
      return traffic.history.add(seatRecord(op, body, sent, answer));
    }
    const ask = (op, body, attempts?) => caller.insist(() => send(op, body), traffic, attempts);
    if (sleeper) return ask('heartbeat', sleeper.claim);

    const instance_id = randomUUID();
    const borrow_seconds = random.chance(0.04) ? random.pick([1, LONGEST_BORROWING_SECONDS]) : undefined;
    const attempt = { ...target, instance_id, borrow_seconds };
    const grant = await ask('acquire', attempt);
    if (grant.outcome === 'lease_conflict' && !target.pool_id && random.chance(0.02)) await ask('transfer', target, 1);
    // Without a pause, a recovery's hold would fill the history with refusals.
    if (grant.outcome === 'recovery') await sleep(1000);
    if (grant.outcome !== 'ok') return;

    const { lease: authorization_id, generation } = grant;
    const claim = {
      authorization_id,
      device_id: target.device_id,
      instance_id,
      lease_id: answer.data.lease_id,
      generation,
    };
    let { until } = grant;
    // The shortest borrowing is left to run out, so that seats expire even in a run that is shorter than a TTL.
    if (borrow_seconds === 1) return;
    for (let beats = random.below(16); beats > 0; beats--) {
      const renewal = await ask('heartbeat', claim, 1);
      if (renewal.outcome !== 'ok') break;
      until = renewal.until;
    }
    if (vanishes) {
      sleepers.push({ headers, claim, wakesAt: until - 200 + random.below(1000) });
      return sleepers.sort((a, b) => a.wakesAt - b.wakesAt);
    }
    await ask('release', claim);
    if (random.chance(0.05)) await ask('heartbeat', claim, 1);
    if (random.chance(0.05)) await ask('acquire', attempt, 1);
  };
}
