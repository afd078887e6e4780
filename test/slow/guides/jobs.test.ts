import t from 'tap';
import { openGuide } from '../../support/guide.ts';
import { freePort } from '../../support/ports.ts';

t.test("the page's script and its program each carry out a job", async (t) => {
  const replace = { 7080: `${await freePort()}`, 8080: `${await freePort()}` };
  const guide = await openGuide(t, 'docs/jobs.md', { replace });
  await guide.runNextBlock();
  [guide.replace['whsec_…']] = /whsec_\S+/.exec(await guide.runNextBlock());
  await guide.runToEnd();
});
