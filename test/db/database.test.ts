import t from 'tap';
import { Overloaded, refuse } from '../../src/basics/refusals.ts';
import { Database } from '../../src/db/database.ts';
import { readNow } from '../../src/db/sql.ts';
import { createLog } from '../../src/runtime/log.ts';
import { migratedDatabase } from '../support/database.ts';

async function open(t) {
  const database = await migratedDatabase(t);
  await database.sql('create table notes (n integer primary key)');
  const db = new Database({ url: database.url, connections: 1, log: createLog({ write() {} }) });
  t.teardown(() => db.close());
  return { database, db, notes: () => database.sql('select n from notes') };
}

t.test('a failed statement fails the commit, whether it was sent blind or its error was swallowed', async (t) => {
  const { db, notes } = await open(t);
  const effects = [];
  const attempt = (fail) =>
    db.transaction(async (tx) => {
      tx.send('insert into notes values (1)');
      tx.afterCommit(() => effects.push('told'));
      await fail(tx);
    });
  await t.rejects(
    attempt((tx) => tx.send('insert into notes values (1)')),
    { code: '23505' },
  );
  await t.rejects(
    attempt((tx) => tx.query('select 1 / 0').catch(() => {})),
    /rolled back/,
  );
  t.same([await notes(), effects], [[], []]);
  await attempt(() => {});
  t.same([await notes(), effects], [[{ n: 1 }], ['told']]);
});

t.test('a refusal rolls back, and a statement after the end is not run', async (t) => {
  const { db, notes } = await open(t);
  let ended;
  await db.transaction(async (tx) => {
    ended = tx;
    tx.send('insert into notes values (1)');
    return refuse('not_found');
  });
  await t.rejects(ended.query('insert into notes values (2)'), /has ended/);
  t.same(await notes(), []);
});

t.test("commits are synchronous and reads are fresh, whatever the server's settings say", async (t) => {
  for (const [configured, expected] of Object.entries({ off: 'on', local: 'on', remote_apply: 'remote_apply' })) {
    const { db, database } = await open(t);
    await database.sql(`
      alter database ${database.name} set synchronous_commit = ${configured};
      alter database ${database.name} set default_transaction_isolation = serializable`);
    const settings = await db.transaction((tx) =>
      tx.query(
        `select current_setting('synchronous_commit') as sync, current_setting('transaction_isolation') as level`,
      ),
    );
    t.same(settings, [{ sync: expected, level: 'read committed' }]);
  }
});

t.test("time is the database's, and moves within a transaction", async (t) => {
  const { db, database } = await open(t);
  const [before, , after] = await db.transaction((tx) =>
    Promise.all([readNow(tx), tx.query('select pg_sleep(0.02)'), readNow(tx)]),
  );
  t.ok(after - before >= 19);
  await (await database.stopClock()).advanceTo('2040-01-01T00:00:00.001Z');
  t.equal(await readNow(db), Date.parse('2040-01-01T00:00:00.001Z'));
});

t.test('a connection that is lost in a transaction is replaced', async (t) => {
  const { db } = await open(t);
  await t.rejects(db.transaction((tx) => tx.query('select pg_terminate_backend(pg_backend_pid())')));
  t.same(await db.transaction((tx) => tx.query('select 1 as n')), [{ n: 1 }]);
});

t.test('work that comes after the pool was closed is turned away, and is no fault', async (t) => {
  const db = new Database({ url: 'postgres:///unused', connections: 1, log: createLog({ write() {} }) });
  await db.close();
  t.ok((await db.query('select').catch((error) => error)) instanceof Overloaded);
});
