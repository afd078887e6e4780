import t from 'tap';
import { openGuide } from '../../support/guide.ts';
import { freePort } from '../../support/ports.ts';

t.test('the page’s receiver gets the test event', async (t) => {
  const guide = await openGuide(t, 'docs/webhooks.md', { replace: { 8080: `${await freePort()}` } });
  [guide.replace['whsec_…']] = /whsec_\S+/.exec(await guide.runUntil('Receiving events'));
  await guide.runToEnd();
});
