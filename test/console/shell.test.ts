import t from 'tap';
import { consoleAs, wordsOf } from '../support/console.ts';
import { startServer } from '../support/server.ts';

const server = await startServer(t);
const staff = await consoleAs(server);

t.test('a refused form comes back with what was typed, and says which field is wrong', async (t) => {
  const page = await staff.act('/console/applications', 'create', { name: 'Kiln', redirect_uris: 'http://192.0.2.1/' });
  t.equal(page.status, 400);
  t.match(wordsOf(page), 'Redirect URIs must be https');
  t.match(page.text, 'value="Kiln"');
});

t.test('a form that is sent twice makes one thing', async (t) => {
  const list = await staff.open('/console/applications');
  const send = () => list.submit({ name: 'Twice' }, 'value="create"');
  const [first, second] = [await send(), await send()];
  t.match(wordsOf(first), 'The application is registered.');
  t.equal(second.url.href, first.url.href);
  t.equal((await server.admin.get('/admin/applications?name=Twice')).applications.length, 1);
});

t.test('a post without the token of its form changes nothing', async (t) => {
  t.equal((await staff.open('/console/applications', { action: 'create', name: 'Forged' })).status, 403);
  t.same((await server.admin.get('/admin/applications?name=Forged')).applications, []);
});

t.test('what does not exist is a page that says so', async (t) => {
  for (const path of ['/console/nowhere', '/console/applications/app_none']) {
    const page = await staff.open(path);
    t.equal(page.status, 404);
    t.match(wordsOf(page), 'There is no such');
  }
});
