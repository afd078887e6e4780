/** A team that manages itself, against a model that shares no code with the product. */
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { openShop } from '../support/licensing.ts';
import { startServer } from '../support/server.ts';
import { search } from './search.ts';
import { explain } from './seats-checker.ts';

const USERS = [0, 1, 2];
/** `roles` is by user. `links` has, for each invitation that is open, who made it. */
const START = { roles: ['manager', null, null], links: {} };

function endLinksOf(team, user) {
  team.links = Object.fromEntries(Object.entries(team.links).filter(([, maker]) => maker !== user));
}

function decide(team, { kind, user, other, link }, answer) {
  if (kind === 'list') return team.roles;
  if (kind === 'join') {
    if (team.links[link] === undefined) return { error: 'invitation_not_found' };
    if (!team.roles[user]) delete team.links[link];
    team.roles[user] ??= 'member';
    return {};
  }
  if (team.roles[user] !== 'manager') return { error: 'pool_not_found' };
  if (kind === 'invite') {
    team.links[answer.link] = user;
    return { link: answer.link };
  }
  if (kind !== 'remove' && !team.roles[other]) return { error: 'user_not_found' };
  const othersManage = team.roles.some((role, each) => role === 'manager' && each !== other);
  if (kind !== 'promote' && !othersManage) return { error: 'invalid_request' };
  team.roles[other] = { promote: 'manager', demote: 'member', remove: null }[kind];
  if (kind !== 'promote') endLinksOf(team, other);
  return {};
}

function outcomes(before, request, answer) {
  const seat = structuredClone(before);
  return [{ seat, expected: decide(seat, request, answer) }];
}

const user = fc.constantFrom(...USERS);
const kind = fc.constantFrom('invite', 'invite', 'join', 'join', 'join', 'promote', 'promote', 'demote', 'remove');
const round = fc.array(fc.record({ kind, user, other: user, age: fc.nat(1) }), { minLength: 2, maxLength: 5 });

t.test('managers who race leave the team as some serial order would, and never without a manager', async (t) => {
  const { admin } = await startServer(t, { workers: false });
  const shop = await openShop(admin);
  const users = await Promise.all(USERS.map(() => shop.newCustomer()));

  async function send(pool, request) {
    const { kind, user, other, link } = request;
    const member = `${pool}/members/${users[other].user_id}`;
    const { error, data } = await users[user].send(
      ...{
        invite: ['POST', `${pool}/invitations`, {}],
        join: ['POST', '/auth/pools/join', { invitation: link }],
        promote: ['PATCH', member, { manager: true }],
        demote: ['PATCH', member, { manager: false }],
        remove: ['DELETE', member],
      }[kind],
    );
    return { request, answer: error ? { error } : kind === 'invite' ? { link: data.url.split('=')[1] } : {} };
  }

  async function play(rounds, reached) {
    const items = [{ item_id: 'a', product_id: shop.product_id, seats: 1 }];
    const [{ codes, pool_id }] = (await admin.put(`/admin/orders/${randomUUID()}`, { version: 1, items })).items;
    await users[0].post('/authorizations/activate', { code: codes[0] });
    const [pool, links] = [`/auth/pools/${pool_id}`, []];
    let states = [START];
    for (const plans of rounds) {
      const exchanges = await Promise.all(
        plans.map((plan) => send(pool, { ...plan, link: links[plan.age] ?? 'none' })),
      );
      states = explain(outcomes, states, exchanges);
      links.unshift(...exchanges.flatMap(({ answer }) => answer.link ?? []));
      for (const { request, answer } of exchanges) reached.add(`${request.kind} ${answer.error ?? 'ok'}`);
    }
    const { members } = await admin.get(`${pool}/members`);
    const found = users.map(({ user_id }) => members.find((member) => member.user_id === user_id));
    const answer = found.map((member) => (member ? (member.manager ? 'manager' : 'member') : null));
    explain(outcomes, states, [{ request: { kind: 'list' }, answer }]);
  }

  const worthReaching = [
    'join ok',
    'join invitation_not_found',
    'promote ok',
    'demote ok',
    'remove ok',
    'remove invalid_request',
  ];
  await search(t, fc.array(round, { minLength: 12, maxLength: 16 }), play, { runs: 8, worthReaching });
});
