import t from 'tap';
import { SECTIONS } from '../../src/console/sections.ts';
import { consoleAs } from '../support/console.ts';
import { formBrowser } from '../support/form-browser.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const routes = SECTIONS.flatMap((section) => section.routes);
const addressOf = ({ path }) => path.replace(/:\w+|\*/g, 'x');

/** Every page that is not named here is for admins alone. */
const OPEN_TO = { customer: /^\/account\b/, member: /^\/account\b|^\/console\/(beds?|queue|jobs|locks)\b/ };

for (const [role, open] of Object.entries(OPEN_TO)) {
  t.test(`a ${role} can neither open nor post to the pages of other roles, and is shown no link to one`, async (t) => {
    const visitor = await consoleAs(server, { role });
    const { text } = await visitor.open('/account');
    const [, form_token] = /name="form_token" value="(.*?)"/.exec(text);
    for (const route of routes.filter(({ path }) => !open.test(path))) {
      const refused = { status: 403, text: /Your role does not open this page/ };
      t.match(await visitor.open(addressOf(route)), refused, route.path);
      t.notMatch(text, `"${route.path}"`);
      // A form that may hold a file is refused before it is read.
      const unsent = route.takesFile ? { status: 403, text: /Nothing was changed/ } : refused;
      for (const action of Object.keys(route.actions ?? {})) {
        t.match(await visitor.open(addressOf(route), { form_token, action }), unsent, action);
      }
    }
  });
}

t.test('every page sends someone who is not signed in to do so', async (t) => {
  for (const route of [{ path: '/' }, ...routes]) {
    t.equal((await formBrowser(server.url).open(addressOf(route))).url.pathname, '/sign-in', route.path);
  }
});

t.test('an admin opens every page in the navigation, until the moment of demotion', async (t) => {
  const staff = await consoleAs(server);
  for (const { path } of SECTIONS.flatMap(({ navigation = [] }) => navigation)) {
    t.equal((await staff.open(path)).status, 200, path);
  }
  const users = await staff.open('/console/users');
  await server.admin.patch(`/admin/users/${staff.user.user_id}`, { role: 'customer' });
  t.equal((await users.submit({ name: 'late', role: 'admin' }, 'value="create"')).status, 403);
  t.equal((await staff.open('/console')).url.pathname, '/account');
});

t.test("the API does not serve the console's own use cases", async (t) => {
  for (const { method, path } of SECTIONS.flatMap(({ operations = [] }) => operations)) {
    t.match(await server.admin.send(method, addressOf({ path })), { error: 'not_found' }, path);
  }
});
