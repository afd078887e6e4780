import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { FileStore } from '../../src/client/index.ts';
import { temporaryDirectory } from '../support/cli.ts';
import { until } from '../support/until.ts';
import { customerWithSeat, DAY_MS, holding } from './world.ts';

const WEEK = { borrowSeconds: 7 * 86_400 };
const WEEK_MARGIN_MS = 120_960;

/** `start` runs the program anew on one laptop, whose wall clock goes on from run to run. */
async function traveller(t) {
  const policy = { max_borrow_seconds: WEEK.borrowSeconds, max_devices: 2, features: ['raw'] };
  const { world, customer, desktop } = await customerWithSeat(t, policy);
  const proofKeys = (await world.admin.get('/admin/proof-keys')).keys.map(({ public_key }) => public_key);
  const directory = temporaryDirectory(t);
  await new FileStore(directory).writeTokens({ access_token: customer.token });
  let last;
  function start({ online = false, laterMs = 0 } = {}) {
    const run = world.program(new FileStore(directory), { proofKeys });
    if (last) run.clock.shiftWall(last.clock.wallMs() + laterMs - run.clock.wallMs());
    if (!online) run.unplug();
    last = run;
    return run;
  }
  const borrow = async () => (await holding(start({ online: true }), WEEK)).seat.close();
  const loanFiles = () => readdirSync(directory).filter((name) => name.startsWith('loan-'));
  const read = () => JSON.parse(readFileSync(join(directory, loanFiles()[0]), 'utf8'));
  const write = (loan) => writeFileSync(join(directory, loanFiles()[0]), JSON.stringify(loan));
  return { world, customer, desktop, start, borrow, loanFiles, read, write };
}

async function staysLocked(t, run) {
  t.same(await run.client.borrowedSeats(), []);
  const { seat, log } = run.hold();
  await until(() => seat.status.problem);
  t.same([seat.check(), log], [false, []]);
  await seat.close();
}

t.test('the ten-line program starts offline on a borrowed seat, which nobody else gets, until it ends', async (t) => {
  const { world, desktop, start, borrow } = await traveller(t);
  await borrow();
  await desktop.hold().reaches('waiting');
  const run = start({ laterMs: 6 * DAY_MS });
  await run.client.ensureSignedIn();
  world.license = await run.client.findLicense();
  const { seat } = await holding(run);
  t.same(seat.features, ['raw']);
  t.equal(seat.borrowedUntil - run.clock.wallMs(), DAY_MS - WEEK_MARGIN_MS);
  run.clock.run(DAY_MS - WEEK_MARGIN_MS - 1);
  t.ok(seat.check());
  run.clock.run(1);
  t.notOk(seat.check());
  await seat.close();
  await staysLocked(t, start());
});

t.test('a second process waits for the first to quit, and cannot return the seat under it', async (t) => {
  const { world, start } = await traveller(t);
  const first = await holding(start({ online: true }), WEEK);
  const run = start();
  const second = run.hold();
  t.same((await second.reaches('waiting')).until, first.seat.borrowedUntil);
  await t.rejects(start({ online: true }).client.returnSeat(world.license), { code: 'loan_in_use' });
  await first.seat.close();
  run.clock.run(1000);
  t.match(await second.reaches('held'), { generation: 1 });
});

t.test(
  'a return stops the work and frees the seat. One that goes unheard locks the loan, and can be repeated',
  async (t) => {
    const { world, desktop, start, loanFiles } = await traveller(t);
    const run = start({ online: true });
    const { log } = await holding(run, WEEK);
    run.unplug();
    const returning = run.client.returnSeat(world.license).catch((error) => error);
    await until(() => run.clock.run(500) ?? run.sent('release').length === 3);
    t.match([await returning, log], [{ code: 'network_error' }, ['start 1', 'stop closed']]);
    await staysLocked(t, start());
    await start({ online: true }).client.returnSeat(world.license);
    t.same(loanFiles(), []);
    t.match((await holding(desktop)).seat.status, { generation: 2 });
  },
);

t.test('a loan whose return may have been heard is not resumed, though the server still shows it', async (t) => {
  const { world, start } = await traveller(t);
  const run = start({ online: true });
  await holding(run, WEEK);
  run.unplug();
  const returning = run.client.returnSeat(world.license).catch(() => {});
  await until(() => run.clock.run(500) ?? run.sent('release').length === 3);
  await returning;
  t.same((await holding(start({ online: true }))).log, ['start 2']);
});

t.test('a clock set back between runs locks the loan until the server confirms it', async (t) => {
  const { start, borrow } = await traveller(t);
  await borrow();
  await (await holding(start({ laterMs: 2 * DAY_MS }))).seat.close();
  await staysLocked(t, start({ laterMs: -DAY_MS }));
  await staysLocked(t, start({ laterMs: DAY_MS }));
  await (await holding(start({ online: true, laterMs: -9 * DAY_MS }))).seat.close();
  t.match((await holding(start())).seat.status, { generation: 1 });
});

t.test('a run notes the time as it goes, and at once that the clock was set back', async (t) => {
  const { start, borrow, read } = await traveller(t);
  await borrow();
  const run = start();
  const { seat } = await holding(run);
  run.clock.run(3_600_000);
  await until(() => read().wallMs === run.clock.wallMs());
  run.clock.shiftWall(-60_000);
  t.notOk(seat.check());
  await until(() => run.clock.run(500) ?? read().leftMs === 0);
});

t.test('an edited store gives neither more time nor more features', async (t) => {
  const { start, borrow, read, write } = await traveller(t);
  await borrow();
  const loan = read();
  const [header, payload, signature] = loan.proof.split('.');
  const claims = { ...JSON.parse(Buffer.from(payload, 'base64url')), features: ['everything'] };
  write({ ...loan, proof: [header, Buffer.from(JSON.stringify(claims)).toString('base64url'), signature].join('.') });
  await staysLocked(t, start());
  write({ ...loan, wallMs: loan.wallMs + 8 * DAY_MS, leftMs: 99 * DAY_MS });
  await staysLocked(t, start({ laterMs: 8 * DAY_MS }));
});

t.test('a loan whose answer was lost is found by the next run', async (t) => {
  const { start } = await traveller(t);
  const run = start({ online: true });
  run.network = (_request, forward) => forward().then(() => Promise.reject(new TypeError('fetch failed')));
  const { seat } = run.hold(WEEK);
  await until(() => seat.status.problem);
  await seat.close();
  const next = await holding(start({ online: true }));
  t.match([next.seat.status, next.seat.borrowedUntil], [{ generation: 1 }, Date]);
});

t.test('a loan that is moved away, or whose customer signs out, goes back', async (t) => {
  const { desktop, start, borrow, loanFiles } = await traveller(t);
  await borrow();
  const { seat } = await holding(start({ online: true }));
  const taken = await holding(desktop, { takeOver: true });
  t.match([await seat.ended, loanFiles().length], [{ code: 'lease_revoked' }, 0]);
  await taken.seat.close();

  await (await holding(start({ online: true }), { ...WEEK, takeOver: true })).seat.close();
  await start({ online: true }).client.signOut();
  t.same(loanFiles(), []);
  await holding(desktop, { takeOver: true });
});

t.test('after a loan the program carries on with an ordinary lease', async (t) => {
  const { world, desktop, start, borrow, loanFiles } = await traveller(t);
  const run = start({ online: true });
  const { seat, log } = await holding(run, { borrowSeconds: 140 });
  await world.pass(30);
  await until(() => loanFiles().length === 0);
  t.same([seat.borrowedUntil, log], [undefined, ['start 1']]);
  await seat.close();

  await borrow();
  await world.skip(8 * 86_400);
  await (await holding(desktop)).seat.close();
  const later = await holding(start({ online: true }));
  t.same([later.log, loanFiles()], [['start 4'], []]);
});

t.test('a loan that cannot be had is refused, and leaves nothing stored', async (t) => {
  const { desktop, start, loanFiles } = await traveller(t);
  const { seat } = start({ online: true }).hold({ borrowSeconds: WEEK.borrowSeconds + 1 });
  t.match(await seat.ended, { body: { reason: 'borrow_too_long' } });
  t.same(loanFiles(), []);
  t.throws(() => desktop.hold(WEEK), /need a store that has `loans`/);
});
