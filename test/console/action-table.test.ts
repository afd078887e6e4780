import t from 'tap';
import { SECTIONS } from '../../src/console/sections.ts';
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
