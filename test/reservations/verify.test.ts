import t from 'tap';
import { mismatches, openLab, stoppedLab } from '../support/lab.ts';

t.test('replay finds each change that was made behind the log', async (t) => {
  const { alice, admin, database } = await stoppedLab(t);
  await alice.register('lab/owned/');
  await alice.register('lab/lost/');
  await alice.acquire(['lab/stolen', 'lab/freed', 'lab/token', 'lab/hidden', 'timed/longer', 'lab/twice', 'lab/sound']);
  t.same(await mismatches(admin), []);
  await database.sql(`
    update registrations set owner_id = 'usr_admin' where prefix = 'lab/owned/';
    delete from registrations where prefix = 'lab/lost/';
    insert into registrations values ('lab/unlogged/', 'usr_admin');
    update leases set holder = 'lin_other' where key = 'lab/stolen';
    update leases set released = true, state = 'idle' where key = 'lab/freed';
    update leases set generation = 9 where key = 'lab/token';
    update leases set expires_at = expires_at + interval '1 ms' where key = 'timed/longer';
    delete from holdings where key = 'lab/hidden';
    insert into action_log (at, op, subject, user_id, run_id, lineage_id)
      select at, op, subject, user_id, run_id, lineage_id from action_log where subject = 'lab/twice'`);
  t.match(Object.fromEntries((await mismatches(admin)).map(({ subject, problem }) => [subject, problem])), {
    'lab/owned/': /owner/,
    'lab/lost/': /owner/,
    'lab/unlogged/': /owner/,
    'lab/stolen': /lineage/,
    'lab/freed': /lineage/,
    'lab/token': /token\.$/,
    'timed/longer': /until/,
    'lab/hidden': /list of held keys/,
    'lab/twice': /cannot follow/,
    'lab/sound': undefined,
  });
  await t.rejects(database.sql('delete from action_log'), /only ever appended/);
  t.match(await alice.send('GET', '/admin/verification'), { status: 403 });
});

t.test('replay agrees across pages and chunks while runs go on', async (t) => {
  const { alice, bob, admin, database } = await openLab(t);
  const keys = Array.from({ length: 1000 }, (_, i) => `lab/${i}`);
  for (let round = 0; round < 3; round++) await alice.release(await alice.acquire(keys), keys);
  await alice.acquire('timed/on-the-second-page');
  let busy = true;
  const traffic = (async () => {
    while (busy) await bob.release(await bob.acquire(['lab/0', 'lab/999']), ['lab/0', 'lab/999']);
  })();
  for (let round = 0; round < 5; round++) t.same(await mismatches(admin), []);
  busy = false;
  await traffic;
  await database.sql("update leases set generation = 2 where key like 'timed/%'");
  t.match(await mismatches(admin), { length: 1, 0: { subject: 'timed/on-the-second-page' } });
});
