import t from 'tap';
import { startServer } from '../support/server.ts';

t.test('an address too long to come back to is left out of the redirect to sign in', async (t) => {
  const { url } = await startServer(t);
  const redirect = async (path) => (await fetch(url + path, { redirect: 'manual' })).headers.get('location');
  t.equal(await redirect('/console/search?q=a'), '/sign-in?return_to=%2Fconsole%2Fsearch%3Fq%3Da');
  t.equal(await redirect(`/console/search?q=${'界'.repeat(1300)}`), '/sign-in?return_to=%2Faccount');
});
