import t from 'tap';
import { apiAs } from '../support/api.ts';
import { startServeProcess } from '../support/cli.ts';
import { migratedDatabase } from '../support/database.ts';
import { mismatches, newMember, unavailable } from '../support/lab.ts';
import { ADMIN_TOKEN, startServer } from '../support/server.ts';

t.test('a server that is killed loses neither a holder nor the order of its waiters', async (t) => {
  const database = await migratedDatabase(t);
  const doomed = await startServeProcess(t, { DATABASE_URL: database.url, LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN });
  const admin = apiAs(doomed.url, ADMIN_TOKEN);
  await admin.post('/admin/spaces', { prefix: 'lab/' });
  const users = await Promise.all(['holder', 'first', 'second'].map((name) => newMember(admin, name)));
  await database.stopClock();
  const runs = [];
  for (const user of users) runs.push(await user.acquire('lab/scope', { wait_seconds: 600 }));
  const polls = Promise.allSettled([users[1].wait(runs[1]), users[2].wait(runs[2])]);
  await users[0].checkIn(runs[0]);

  doomed.child.kill('SIGKILL');
  t.match(await polls, [{ status: 'rejected' }, { status: 'rejected' }]);
  const server = await startServer(t, { database });
  const [holder, first, second] = users.map((user) => user.at(server));
  t.same(await holder.checkIn(runs[0]), { keys: ['lab/scope'] });
  await holder.release(runs[0], 'lab/scope');
  t.match(await holder.tryAcquire('lab/scope'), unavailable('queued'));
  t.match(await second.poll(runs[2]), { status: 'waiting', position: 2 });
  t.match(await first.poll(runs[1]), { status: 'done' });
  t.same(await mismatches(server.admin), []);
});
