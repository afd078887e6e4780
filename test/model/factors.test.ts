import fc from 'fast-check';
import t from 'tap';
import { addFactorOn, codeAt } from '../support/authenticator.ts';
import { consoleAs } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { startServer } from '../support/server.ts';
import { JUST_ADDED, outcomes } from './factors-model.ts';
import { search } from './search.ts';
import { explain } from './seats-checker.ts';

const BROWSERS = [0, 1, 2];
const PAGES = {
  used: /That code has been used/,
  wrong: /code is wrong/,
  'not asked': /have been signed out|<h1>Sign in/,
  ok: /<h1>Your account/,
};

const code = fc.oneof(
  { weight: 3, arbitrary: fc.record({ offset: fc.constantFrom(-2, -1, 0, 0, 1, 2) }) },
  { weight: 1, arbitrary: fc.record({ recovery: fc.nat(1) }) },
);
const round = fc.record({
  periods: fc.nat(2),
  codes: fc.oneof(
    fc.tuple(code, code, code),
    code.map((one) => [one, one, one]),
  ),
});

t.test('two servers take each code once, as the model does, in some serial order', async (t) => {
  const first = await startServer(t, { workers: false });
  const servers = [first, await startServer(t, { database: first.database, workers: false })];
  const clock = await first.database.stopClock();
  let users = 0;

  async function play(rounds, reached) {
    const owner = await consoleAs(first, { name: `owner ${users++}`, role: 'customer' });
    const { key, recovery } = await addFactorOn(await owner.open('/second-factor/new'), clock);
    const browsers = BROWSERS.map((each) => formBrowser(servers[each % 2].url));
    const pages = [];
    const calls = {
      async password({ browser }) {
        pages[browser] = await (await browsers[browser].open('/sign-in')).submit(owner.user);
        return pages[browser].url.pathname === '/account' ? 'in' : 'waiting';
      },
      async code({ browser, code }) {
        const typed = recovery[code.recovery] ?? codeAt(key, await clock.now(), code.offset);
        const { text } = await pages[browser].submit({ code: typed });
        return Object.keys(PAGES).find((name) => PAGES[name].test(text)) ?? text;
      },
      async reset() {
        const { status } = await first.admin.send('DELETE', `/admin/users/${owner.user.user_id}/second-factor`);
        return status === 200 ? 'ok' : 'none';
      },
      wait: ({ periods }) => clock.advance(30 * periods).then(() => 'ok'),
      async look() {
        const seen = await Promise.all(browsers.map((browser) => browser.open('/second-factor')));
        return Object.keys(seen).filter((each) => seen[each].url.pathname === '/second-factor');
      },
    };

    let worlds = [JUST_ADDED];
    async function together(...requests) {
      const exchanges = await Promise.all(
        requests.map(async (request) => ({ request, answer: await calls[request.kind](request) })),
      );
      worlds = explain(outcomes, worlds, exchanges);
      for (const { request, answer } of exchanges) reached.add(`${request.kind} ${answer}`);
    }
    const passwords = BROWSERS.map((browser) => ({ kind: 'password', browser }));
    for (const [index, { periods, codes }] of rounds.entries()) {
      await together({ kind: 'wait', periods }, ...passwords);
      const resets = index === rounds.length - 1 ? [{ kind: 'reset' }] : [];
      await together(...codes.map((code, browser) => ({ kind: 'code', browser, code })), ...resets);
      await together({ kind: 'look' });
    }
    await together(...passwords);
    // Every browser is at one address, whose wrong guesses would add up.
    await clock.advance(900);
  }

  await search(t, fc.array(round, { minLength: 5, maxLength: 6 }), play, {
    runs: 4,
    worthReaching: ['code ok', 'code used', 'code wrong', 'password waiting', 'password in', 'reset ok'],
  });
});
