/** Turns the pool model's requests into HTTP calls on real servers, and their envelopes into the model's answers. */
import { apiAs } from '../support/api.ts';
import { openShop } from '../support/licensing.ts';
import { MAX_BORROW_SECONDS, MEMBERS } from './pools-model.ts';

/** Resolves to a function that makes a new pool, and gives its seats' ids and `send(serverIndex, request)`. */
export async function poolMaker(servers, clock) {
  const [{ admin: owner }] = servers;
  const { product_id, newCustomer } = await openShop(owner, { max_borrow_seconds: MAX_BORROW_SECONDS });
  const users = Object.fromEntries(await Promise.all(MEMBERS.map(async (name) => [name, await newCustomer(name)])));
  const member_ids = MEMBERS.map((name) => users[name].user_id);

  async function call(pool_id, { url, admin }, { kind, user, seat, instance, id, generation, borrow, seats, ms }) {
    const pool = `/admin/pools/${pool_id}`;
    const administer = async (...request) => ({ status: (await admin.send(...request)).status });
    const asMember = (action, body) => apiAs(url, users[user].token).send('POST', `/auth/leases/${action}`, body);
    // All on one device, so that only the user and the instance tell the holders apart.
    const program = { device_id: 'a-shared-workstation', instance_id: instance?.padEnd(32, '.') };
    switch (kind) {
      case 'tick':
        return clock.advance(ms / 1000).then(() => ({ status: 200 }));
      case 'join':
        return administer('POST', `${pool}/members`, { member_ids: [users[user].user_id] });
      case 'leave':
        return administer('DELETE', `${pool}/members/${users[user].user_id}`);
      case 'resize':
        return administer('PATCH', pool, { seats });
      case 'list': {
        const rows = (await admin.get(`${pool}/seats`)).seats.map((row) => [row.authorization_id, row.user_name]);
        return { status: 200, data: Object.fromEntries(rows) };
      }
      case 'fence':
        return admin.send('POST', '/fence/check', { authorization_id: seat, generation });
      case 'acquire':
        return asMember('acquire', { ...program, pool_id, borrow_seconds: borrow });
      default:
        return asMember(kind === 'acquireSeat' ? 'acquire' : kind, {
          ...program,
          authorization_id: seat,
          lease_id: id,
          generation,
        });
    }
  }

  return async (seats) => {
    const { pool_id } = await owner.post('/admin/pools', { product_id, name: 'Studio', seats, member_ids });
    async function send(server, request) {
      const { code, message, detail, fix, headers, ...answer } = await call(pool_id, servers[server], request);
      return { request, answer };
    }
    return { send, seatIds: Object.keys((await send(0, { kind: 'list' })).answer.data) };
  };
}
