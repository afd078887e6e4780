import t from 'tap';
import { SECTIONS } from '../../src/console/sections.ts';
import { openSite } from '../guards/site.ts';
import { ACCOUNT_FORMS } from '../support/account-forms.ts';
import { PAGES } from '../support/action-table.ts';

t.test('the table that the browser is driven by has every action of every page, and no other', async (t) => {
  const offered = SECTIONS.flatMap(({ routes }) => routes).flatMap(({ path, actions = {} }) =>
    Object.keys(actions).map((action) => `${path} ${action}`),
  );
  const driven = Object.entries(PAGES).flatMap(([path, { open: _open, ...rows }]) =>
    Object.keys(rows).map((action) => `${path} ${action}`),
  );
  t.same(
    offered.filter((each) => !driven.includes(each)),
    [],
    'each needs a row in test/support/action-table.ts',
  );
  t.same(
    driven.filter((each) => !offered.includes(each)),
    [],
  );
});

t.test('every other page that takes a form is driven too', async (t) => {
  const FOR_PROGRAMS = /^\/(api\/|internal\/|\.well-known\/|oauth\/(?!consent))/;
  const { routes } = await openSite(t);
  const posted = routes.filter(({ method, url }) => method === 'POST' && !FOR_PROGRAMS.test(url) && !PAGES[url]);
  const driven = new Set(ACCOUNT_FORMS.map(({ route }) => route));
  t.same(posted.map(({ url }) => url).sort(), [...driven].sort(), 'each needs a row in test/support/account-forms.ts');
});
