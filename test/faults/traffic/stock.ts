/** What the traffic works on, made through the API: seats, a pool, spaces, feeds and proof keys. */
import { newUser } from '../../support/api.ts';
import { LONGEST_BORROWING_SECONDS } from './seats.ts';

const SEATS_OF_PROGRAMS = 36;
const SEATS_FOR_EACH_ACTOR = 4;
const FEEDS = 8;

export async function stock(admin, seatActors) {
  const { application_id, client_id } = await admin.post('/admin/applications', {
    name: 'Darkroom',
    redirect_uris: [],
  });
  const { product_id } = await admin.post('/admin/products', {
    application_id,
    name: 'Darkroom Pro',
    auth_type: 'device',
    duration_days: 0,
    max_devices: 3,
    max_borrow_seconds: LONGEST_BORROWING_SECONDS,
  });
  const newCustomer = (name) => newUser(admin, name, 'customer', ['license:read', 'license:activate'], application_id);

  async function sell(name, count) {
    const customer = await newCustomer(name);
    const { codes } = await admin.post('/admin/codes', { product_id, count });
    const seats = [];
    for (const code of codes) seats.push((await customer.post('/authorizations/activate', { code })).authorization_id);
    return { application_id, clientId: client_id, token: customer.token, seats };
  }

  async function openPool(seats) {
    const members = await Promise.all(['member-1', 'member-2'].map(newCustomer));
    const member_ids = members.map(({ user_id }) => user_id);
    const { pool_id } = await admin.post('/admin/pools', { product_id, name: 'Studio', seats, member_ids });
    return { pool_id, seats, members };
  }

  async function subscribe(label) {
    return { label, ...(await admin.post('/admin/subscriptions', { label, documents: { v2: label } })) };
  }

  const [driven, pool, programs, probed, member, feeds] = await Promise.all([
    sell('driver', seatActors * SEATS_FOR_EACH_ACTOR),
    openPool(Math.ceil(seatActors / 4)),
    sell('programs', SEATS_OF_PROGRAMS),
    sell('probe', 1),
    newUser(admin, 'lab', 'member', ['reservations', 'locks']),
    Promise.all(Array.from({ length: FEEDS }, (_, n) => subscribe(`feed-${n}`))),
    admin.post('/admin/spaces', { prefix: 'lab/timed/', max_ttl_seconds: 30 }),
    admin.post('/admin/spaces', { prefix: 'lab/rigs/' }),
  ]);
  // The programs pin a key that is no longer the newest, so each server must sign with the one that they name.
  const { keys } = await admin.get('/admin/proof-keys');
  await admin.post('/admin/proof-keys', {});
  const timed = { application_id, name: 'Darkroom Monthly', auth_type: 'device', duration_days: 30 };
  const shop = { application_id, product_id, timedProduct: (await admin.post('/admin/products', timed)).product_id };
  return { shop, driven, pool, programs, probed, member, feeds, proofKeys: keys.map(({ public_key }) => public_key) };
}
