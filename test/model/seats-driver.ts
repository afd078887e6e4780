/** Turns the model's requests into HTTP calls on real servers, and their envelopes into the model's answers. */
import { apiAs } from '../support/api.ts';
import { openShop } from '../support/licensing.ts';
import { MAX_BORROW_SECONDS } from './seats-model.ts';

const DAY_SECONDS = 86_400;

/** Sells a new seat. Resolves to what the model starts from, and to `send(serverIndex, request)`. */
export async function sellSeat(servers, clock, { maxDevices, maxTransfers, endsInSeconds }) {
  const shop = await openShop(servers[0].admin, {
    max_devices: maxDevices,
    max_transfers: maxTransfers,
    duration_days: endsInSeconds ? 1 : 0,
    max_borrow_seconds: MAX_BORROW_SECONDS,
  });
  const { customer, authorization_id } = await shop.sell();
  // Far from the authorization's start, which a clock that steps back would otherwise cross.
  const now = Date.parse(await clock.advance(DAY_SECONDS - (endsInSeconds ?? 0)));

  const deviceFields = ({ device }) => ({ authorization_id, device_id: device.padEnd(16, '.'), device_name: device });
  const leaseFields = (request) => ({
    ...deviceFields(request),
    instance_id: request.instance?.padEnd(32, '.'),
    lease_id: request.id,
    generation: request.generation,
    borrow_seconds: request.borrow,
    wait_seconds: 0,
  });

  function flip(admin, { what, on }) {
    const [path, body] = {
      authorization: [`authorizations/${authorization_id}`, { status: on ? 'active' : 'disabled' }],
      user: [`users/${customer.user_id}`, { disabled: !on }],
      application: [`applications/${shop.application_id}`, { disabled: !on }],
      borrowing: [`products/${shop.product_id}`, { max_borrow_seconds: on ? MAX_BORROW_SECONDS : 0 }],
    }[what];
    return admin.send('PATCH', `/admin/${path}`, body).then(({ status }) => ({ status }));
  }

  async function list(api) {
    const answer = await api.send('GET', `/auth/bindings?authorization_id=${authorization_id}`);
    const rows = answer.data?.bindings.map(({ device_name, binding_id: id, running }) => [
      device_name,
      { id, running },
    ]);
    return rows ? { ...answer, data: Object.fromEntries(rows) } : answer;
  }

  function call({ url, admin }, request) {
    const api = apiAs(url, customer.token);
    switch (request.kind) {
      case 'tick':
        return clock.advance(request.ms / 1000).then(() => ({ status: 200 }));
      case 'flip':
        return flip(admin, request);
      case 'fence':
        return admin.send('POST', '/fence/check', { authorization_id, generation: request.generation });
      case 'list':
        return list(api);
      case 'bind':
        return api.send('POST', '/auth/bindings', deviceFields(request));
      case 'unbind':
        return api.send('DELETE', `/auth/bindings/${request.id}`);
      default:
        return api.send('POST', `/auth/leases/${request.kind}`, leaseFields(request));
    }
  }

  return {
    start: { now, endsAt: endsInSeconds && now + endsInSeconds * 1000, maxDevices, maxTransfers },
    async send(server, request) {
      const { code, message, detail, fix, headers, ...answer } = await call(servers[server], request);
      if (answer.error === 'transfer_limit_reached') delete answer.retry_after;
      return { request, answer };
    },
  };
}
