/** The driver's locks: a few names, each wanted by several actors. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { outcomeOf } from './answers.mjs';
import { bearer } from './caller.ts';

const time = (text) => (text ? Date.parse(text) : undefined);

export function lockTraffic(traffic, { token: apiToken }, names) {
  return async (caller, random) => {
    const [name, holder] = [`lock-${random.below(names)}`, randomUUID()];
    async function send(op, body) {
      const sent = Date.now();
      const envelope = await caller.post(`/api/v1/locks/${op}`, { name, holder, ...body }, bearer(apiToken));
      const data = envelope?.data ?? envelope;
      const token = body.token ?? data?.token;
      return traffic.history.add({
        ...{ kind: 'lock', op, lease: name, sent, ended: Date.now(), outcome: outcomeOf(envelope) },
        // An acquire that is repeated after its grant has ended gets a new one, so a tenure is named by its token too.
        holder: token && `${holder} with ${token}`,
        generation: data?.token,
        at: time(data?.server_time),
        until: time(data?.expires_at ?? data?.retry_after),
      });
    }
    const insist = (op, body) => caller.insist(() => send(op, body), traffic);

    const terms = { ttl_seconds: random.pick([1, 2, 5]), wait_seconds: random.pick([0, 1, 1]) };
    const { outcome, generation: token } = await insist('acquire', terms);
    if (outcome !== 'ok') return sleep(50);
    for (let renewals = random.below(3); renewals > 0; renewals--) await insist('renew', { token });
    // Some holders fall silent, and come back when their lock may have passed on.
    if (random.chance(0.03)) await sleep(terms.ttl_seconds * 1000).then(() => insist('renew', { token }));
    await insist('release', { token });
  };
}
