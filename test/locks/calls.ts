import { randomUUID } from 'node:crypto';
import { apiAs } from '../support/api.ts';
import { until } from '../support/until.ts';
import { metric } from '../support/waiting.ts';

/** One attempt on a lock. Each call resolves to `data`, or else to the refusal. */
export function attempt(api, name, holder = randomUUID()) {
  const self = {
    token: undefined,
    async send(call, body, options?) {
      const { data, headers, ...refusal } = await api.send('POST', `/locks/${call}`, { name, ...body }, options);
      return data ?? refusal;
    },
    async acquire(body = {}, options = {}) {
      const answer = await self.send('acquire', { holder, ...body }, options);
      self.token = answer.token ?? self.token;
      return answer;
    },
    renew: () => self.send('renew', { holder, token: self.token }),
    release: () => self.send('release', { holder, token: self.token }),
    check: async () => (await self.send('check', { token: self.token })).valid,
    observe: (body = {}) => self.send('observe', body),
    /** The same attempt, through another server. */
    at: (server) => Object.assign(attempt(apiAs(server.url, api.token), name, holder), { token: self.token }),
  };
  return self;
}

export async function holding(api, name, body = {}) {
  const holder = attempt(api, name);
  const answer = await holder.acquire(body);
  if (!answer.token) throw new Error(`${name} was not granted: ${JSON.stringify(answer)}`);
  return holder;
}

export const waits = (server) => metric(server, 'leasehold_lock_waits');

/** Resolves once the call that `start` makes is waiting at the server, to `{answer}`. */
export async function parked(server, start) {
  const before = await waits(server);
  const answer = start();
  await until(async () => (await waits(server)) > before);
  return { answer };
}

/** An attempt that is in the server's queue, with its `answer` to come. */
export async function waiting(server, name, { api = server.admin, signal = undefined, ...body } = {}) {
  const waiter = attempt(api, name);
  return Object.assign(waiter, await parked(server, () => waiter.acquire({ wait_seconds: 25, ...body }, { signal })));
}
