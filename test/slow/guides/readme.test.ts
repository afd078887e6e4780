import t from 'tap';
import { openGuide } from '../../support/guide.ts';

t.test("the README's commands hold a lock, reserve a bed and issue a code", async (t) => {
  const guide = await openGuide(t, 'README.md', { replace: { 'npx leasehold': 'leasehold' } });
  guide.skipUntil('Try it');
  t.match(await guide.runToEnd(), /My token is \d+\n.*I have rack-1\n.*\w{5}(-\w{5}){3}/s);
});
