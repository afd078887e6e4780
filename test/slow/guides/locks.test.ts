/** The guide's commands. test/slow/locks/users.test.ts runs its programs. */
import t from 'tap';
import { openGuide } from '../../support/guide.ts';

t.test("the guide's token holds a lock around a command", async (t) => {
  const guide = await openGuide(t, 'docs/locks.md');
  const [token] = (await guide.runUntil('Guard a write to a table')).match(/lh_\S+/);
  await guide.sh(`export LEASEHOLD_TOKEN=${token}`);
  t.match(await guide.runToEnd(), /Deploying with token (\d+)\n.*\ndeploy\/production +\1 /);
});
