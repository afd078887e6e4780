import { setTimeout as sleep } from 'node:timers/promises';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import t from 'tap';
import { Overloaded, refuse } from '../../src/basics/refusals.ts';
import { Database } from '../../src/db/database.ts';
import { isOutage } from '../../src/db/faults.ts';
import { prepared, readNow } from '../../src/db/sql.ts';
import { createLog } from '../../src/runtime/log.ts';
import { migratedDatabase } from '../support/database.ts';

async function open(t, options = {}) {
  const database = await migratedDatabase(t);
  await database.sql('create table notes (n integer primary key)');
  const db = new Database({ url: database.url, connections: 1, log: createLog({ write() {} }), ...options });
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

t.test('a connection is closed for its silence only while it is in use', async (t) => {
  const { db } = await open(t, { silenceMs: 1000 });
  const backend = async (sql) => (await sql.query('select pg_backend_pid() as pid'))[0].pid;
  const first = await backend(db);
  await sleep(1200);
  await db.transaction(async (tx) => {
    for (let statement = 0; statement < 12; statement++) await tx.query('select pg_sleep(0.1)');
    t.equal(await backend(tx), first, 'an idle connection stays, and so does one that keeps answering');
  });

  const hang = (sql) => sql.query('select pg_sleep(3)');
  for (const attempt of [() => hang(db), () => db.transaction(hang)]) {
    const silent = await backend(db);
    t.ok(isOutage(await attempt().catch((error) => error)));
    t.not(await backend(db), silent);
  }
});

t.test('a new connection outlasts a long repair, but not a statement of its own that hangs', async (t) => {
  const admitted = async (admit) =>
    (await open(t, { silenceMs: 1000, continuity: { admit } })).db.query('select 1 as n');
  async function awaitRepair(connection) {
    await connection.query('select');
    await sleep(1200);
    await connection.query('select');
  }
  const [repaired, hung] = await Promise.all([
    admitted(awaitRepair),
    admitted((connection) => connection.query('select pg_sleep(3)')).catch((error) => error),
  ]);
  t.same(repaired, [{ n: 1 }]);
  t.ok(isOutage(hung));
});

t.test("a failed statement's stack names its caller", async (t) => {
  const { db } = await open(t);
  async function divideByZero(sql) {
    await sql.query('select 1 / 0');
  }
  for (const attempt of [() => divideByZero(db), () => db.transaction(divideByZero)]) {
    t.match((await attempt().catch((error) => error)).stack, /divideByZero/);
  }
});

t.test('rows that were read are freed without a full collection', async (t) => {
  const { db } = await open(t);
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const HALF_A_MEGABYTE = prepared(`select repeat('x', 5000) from generate_series(1, 100)`);
  collect();
  const before = getHeapStatistics().used_heap_size;
  for (let round = 0; round < 20; round++) {
    await db.query(HALF_A_MEGABYTE);
    await db.transaction((tx) => tx.query(HALF_A_MEGABYTE));
    collect({ type: 'minor' });
  }
  t.ok(getHeapStatistics().used_heap_size - before < 5e6, 'of the 20 MB that were read');
});

t.test('work that comes after the pool was closed is turned away, and is no fault', async (t) => {
  const db = new Database({ url: 'postgres:///unused', connections: 1, log: createLog({ write() {} }) });
  await db.close();
  t.ok((await db.query('select').catch((error) => error)) instanceof Overloaded);
});
