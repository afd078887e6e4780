/** A real HTTP endpoint for tests. It checks every signature with the standard's own library. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import Value from 'typebox/value';
import { EVENT_SCHEMAS } from '../../src/webhooks/event-schemas.ts';
import { until } from '../support/until.ts';

let count = 0;

/** `receiver.answer` gives the status, and can be replaced, as can `receiver.headers`. */
export async function startReceiver(t, admin, { events = undefined, answer = () => 204 } = {}) {
  const received = [];
  const server = createServer(async (request, response) => {
    const [raw, { headers }] = [await text(request), request];
    received.push({ ...new Webhook(receiver.secret).verify(raw, headers), id: headers['webhook-id'], raw, headers });
    response.writeHead(await receiver.answer(), { location: '/elsewhere', ...receiver.headers }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => new Promise((resolve) => server.close(resolve).closeAllConnections()));
  const url = `http://127.0.0.1:${server.address().port}/events`;
  const endpoint = await admin.post('/admin/webhooks', { name: `shop-${++count}`, url, events });
  const path = `/admin/webhooks/${endpoint.webhook_id}`;
  const deliveries = async () => (await admin.get(`/admin/deliveries?webhook=${endpoint.name}`)).deliveries.reverse();

  const receiver = {
    ...endpoint,
    path,
    answer,
    headers: {},
    received,
    deliveries,
    ping: async () => (await admin.post(`${path}/ping`)).delivery_id,
    /** Once nothing is pending: everything that has come, in the order in which it was announced. */
    async events() {
      await until(async () => (await admin.get(path)).pending === 0);
      for (const { type, data } of received) {
        const errors = Value.Errors({ ...EVENT_SCHEMAS[type], additionalProperties: false }, data);
        t.same(errors, [], `${type} is as documented`);
      }
      return received.toSorted((a, b) => (a.id < b.id ? -1 : 1)).map(({ type, data }) => ({ type, data }));
    },
  };
  return receiver;
}

export function deliveryBecomes(admin, id, wanted) {
  return until(async () => {
    const delivery = await admin.get(`/admin/deliveries/${id}`);
    return Object.entries(wanted).every(([name, value]) => delivery[name] === value) && delivery;
  });
}
