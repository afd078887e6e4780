import t from 'tap';
import { openGuide } from '../../support/guide.ts';

t.test('an admin adds a colleague and support, lets someone go and reads the audit log', async (t) => {
  const guide = await openGuide(t, 'docs/accounts.md');
  t.match(await guide.runToEnd(), /\/password\?link=.*PATCH \/admin\/users\/:id .*"disabled":true/s);
});
