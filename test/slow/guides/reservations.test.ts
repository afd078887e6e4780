import t from 'tap';
import { openGuide } from '../../support/guide.ts';

t.test("the page's commands and its program take keys and give them back", async (t) => {
  const guide = await openGuide(t, 'docs/reservations.md');
  [guide.replace.RUN_ID] = /run_[0-9a-f]+/.exec(await guide.runNextBlock());
  t.match(await guide.runToEnd(), /holds both.*force_release.*hung since Monday/s);
});
