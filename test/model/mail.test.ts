/** Addresses and the links that are mailed to them, against a model that shares no code with the product. */

import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import t from 'tap';
import { consoleAs, wordsOf } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { startServer } from '../support/server.ts';
import { startSmtp } from '../support/smtp.ts';
import { search } from './search.ts';
import { intent, oneOf } from './seats-traffic.ts';

const DAY_SECONDS = 86_400;
const MAILS_A_DAY = 3;

/** Users and addresses are numbers. Each rule changes the world, and gives its `answer` and the addresses that are `mailed`. */
const RULES = {
  add: (world, { user, address }) => sendLink(world, `add ${user} ${address}`, { kind: 'add', user, address }),
  forgot: (world, { address }) =>
    sendLink(world, `forgot ${address}`, { kind: 'forgot', user: world.addresses.indexOf(address), address }),
  open(world, { back, stranger }) {
    const link = world.links.at(-1 - back);
    if (!link) return { answer: 'none', mailed: [] };
    if (!link.works) return { answer: 'dead', mailed: [] };
    if (link.kind === 'forgot') return { answer: 'reset', mailed: [] };
    if (stranger) return { answer: 'foreign', mailed: [] };
    if (world.addresses[1 - link.user] === link.address) return { answer: 'taken', mailed: [] };
    return { answer: 'verified', mailed: setAddress(world, link.user, link.address) };
  },
  remove: (world, { user }) => ({ mailed: setAddress(world, user, null) }),
  day(world) {
    world.asked = {};
    for (const link of world.links) link.works = false;
    return { mailed: [] };
  },
};

function sendLink(world, quota, link) {
  world.asked[quota] = (world.asked[quota] ?? 0) + 1;
  if (world.asked[quota] > MAILS_A_DAY || link.user < 0) return { mailed: [] };
  world.links.push({ ...link, works: true });
  return { mailed: [link.address] };
}

function setAddress(world, user, address) {
  const former = world.addresses[user];
  world.addresses[user] = address;
  for (const link of world.links) link.works &&= link.user !== user;
  return former === null || former === address ? [] : [former];
}

const [user, address] = [fc.nat(1), fc.nat(1)];
const steps = fc.oneof(
  intent(5, 'add', { user, address }),
  intent(4, 'forgot', { address }),
  intent(8, 'open', { back: oneOf(0, 0, 0, 1, 2), stranger: oneOf(false, false, false, true) }),
  intent(1, 'remove', { user }),
  intent(1, 'day'),
);

const add = (user, address) => ({ kind: 'add', user, address });
const open = (back, stranger = false) => ({ kind: 'open', back, stranger });
const forgot = { kind: 'forgot', address: 0 };
const examples = [
  [[add(0, 0), open(0, true), open(0), add(1, 0), open(0), forgot, open(0), { kind: 'remove', user: 0 }, open(0)]],
  [[add(0, 0), open(0), forgot, forgot, forgot, forgot, open(2), { kind: 'day' }, open(0), forgot]],
];

const PAGES = {
  dead: 'no longer works',
  reset: 'Choose a password',
  foreign: 'for another account',
  taken: 'Another account has this address',
  verified: 'is verified',
};

t.test('an address is had, and a password reset, only through a link that still works', async (t) => {
  const smtp = await startSmtp(t);
  const server = await startServer(t, { env: smtp.env });
  const clock = await server.database.stopClock();
  const ask = async (browser, path, email) => void (await (await browser.open(path)).submit({ email }, 'name="email"'));

  async function play(scenario, reached) {
    const emails = [0, 1].map(() => `${randomUUID()}@example.com`);
    const world = { addresses: [null, null], links: [], asked: {} };
    const links = [];
    let people = [0, 1].map(() => ({ name: randomUUID(), role: 'customer' }));
    let browsers;
    const actions = {
      add: ({ user, address }) => ask(browsers[user], '/email', emails[address]),
      forgot: ({ address }) => ask(formBrowser(server.url), '/forgot-password', emails[address]),
      async open({ back, stranger }) {
        const link = links.at(-1 - back);
        if (!link) return 'none';
        const page = await browsers[stranger ? 1 - link.user : link.user].open(link.url);
        const words = wordsOf(/>Verify\b[^<]*<\/button>/.test(page.text) ? await page.submit({}, 'Verify') : page);
        return Object.keys(PAGES).find((answer) => words.includes(PAGES[answer])) ?? words;
      },
      remove: async ({ user }) => void (await server.admin.delete(`/admin/users/${people[user].user_id}/email`)),
      async day() {
        await clock.advance(DAY_SECONDS);
        browsers = await Promise.all(people.map((who) => consoleAs(server, who)));
        people = browsers.map((browser) => browser.user);
      },
    };
    await actions.day();
    for (const step of scenario) {
      const answer = await actions[step.kind](step);
      const mails = await smtp.delivered(server);
      for (const { link } of mails) if (link) links.push({ url: link, user: step.user ?? 0 });
      const users = await Promise.all(people.map(({ user_id }) => server.admin.get(`/admin/users/${user_id}`)));
      assert.deepEqual(
        [
          { answer, mailed: mails.map(({ recipients }) => emails.indexOf(recipients[0])) },
          users.map(({ email }) => email),
        ],
        [
          { answer: undefined, ...RULES[step.kind](world, step) },
          world.addresses.map((index) => emails[index] ?? null),
        ],
      );
      reached.add(answer);
    }
  }

  await search(t, fc.array(steps, { minLength: 15, maxLength: 15 }), play, {
    runs: 5,
    worthReaching: Object.keys(PAGES),
    examples,
  });
});
