import { readdirSync } from 'node:fs';
import t from 'tap';
import { runCli, temporaryDirectory } from '../support/cli.ts';

t.test('the demo tells its story on a server of its own, and leaves nothing behind', async (t) => {
  const TMPDIR = temporaryDirectory(t);
  const { code, stdout, stderr } = await runCli(t, ['demo'], { TMPDIR, DATABASE_URL: 'never read' });
  t.same({ code, stderr }, { code: 0, stderr: '' });
  t.match(stdout, /is active.*generation 1.*lease_conflict.*transfer_pending.*lease_revoked.*generation 1 fails/s);
  t.same(readdirSync(TMPDIR), []);
});
