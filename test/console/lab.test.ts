import t from 'tap';
import { INVENTORY, openBedLab } from '../beds/bed-lab.ts';
import { consoleAs, consoleInBrowser, sendDialog, wordsOf } from '../support/console.ts';
import { jobBecomes, startExecutor } from '../support/executor.ts';
import { until } from '../support/until.ts';

const RACK = '/console/bed?name=rack-1';
const LABEL = '<b>nightly</b>';
const words = (page) => page.getByRole('main').innerText();

t.test('a member watches the board change, sees no names, and leaves the queue', async (t) => {
  const { server, alice, bob, carol, waiters } = await openBedLab(t);
  await alice.bed('register', { bed: 'rack-1' });
  const page = await consoleInBrowser(t, server, carol, { javaScriptEnabled: true });
  await page.getByRole('link', { name: 'Free 3' }).waitFor();
  const { run_id } = await bob.bed('acquire', { bed: 'rack-1', label: LABEL });
  await page.getByRole('link', { name: 'Held 1' }).click();
  await page.waitForURL(/condition=held/);
  t.notMatch(await words(page), /rack-2|bob|nightly/);

  await page.getByRole('link', { name: 'rack-1' }).press('Enter');
  await page.getByRole('img', { name: /^Held: .* 1 new run/ }).waitFor();
  t.match(await words(page), run_id);
  t.notMatch(await page.content(), /alice|bob|nightly|Force release|Start maintenance/);

  await carol.bed('acquire', { bed: 'rack-1', wait_seconds: 600 });
  await page.getByRole('link', { name: 'Queue' }).click();
  await sendDialog(page, 'Cancel run');
  await page.getByText('Nobody is waiting').waitFor();
  t.same(await waiters(), []);
});

t.test('an owner takes a bed back with a reason, but not once it has changed hands', async (t) => {
  const { server, alice, bob, carol, held } = await openBedLab(t);
  const page = await consoleInBrowser(t, server, alice);
  await page.getByRole('link', { name: 'rack-1' }).click();
  await sendDialog(page, 'Become its owner');
  await page.getByText('You are its owner.').waitFor();
  await bob.bed('acquire', { bed: 'rack-1', label: LABEL });
  await page.goto(RACK);
  t.match(await words(page), /<b>nightly<\/b>\s+bob/);

  await bob.bed('release', { bed: 'rack-1' });
  const { run_id } = await carol.bed('acquire', { bed: 'rack-1' });
  await sendDialog(page, 'Force release', { Reason: 'It has hung' });
  await page.getByRole('alert').waitFor();
  t.equal((await held()).length, 3);

  await sendDialog(page, 'Force release', { Reason: 'Smoke from the <rack>' });
  await page.getByText('The bed is taken back').waitFor();
  t.same(await held(), []);
  t.match(await words(page), new RegExp(`Smoke from the <rack>\\s+.* from ${run_id}`));

  await sendDialog(page, 'Start maintenance', { Reason: 'New power supply' });
  await page.getByRole('button', { name: 'End maintenance' }).waitFor();
  t.match(await bob.tryBed('acquire', { bed: 'rack-1' }), { reason: 'closed' });
});

t.test('an unknown job shows its next step to its submitter, and an admin disposes of it', async (t) => {
  const { server, admin, bob, carol } = await openBedLab(t);
  const [submitter, stranger, support] = await Promise.all([bob, carol, {}].map((user) => consoleAs(server, user)));
  const executor = await startExecutor(t, admin, { prefix: 'bed/' }, () => ({ status: 500 }));
  const { run_id } = await bob.bed('acquire', { bed: 'rack-1' });
  const { job_id } = await bob.post('/jobs', { executor: executor.name, run_id, keys: ['bed/rack-1/device/dut'] });
  await jobBecomes(bob, job_id, 'unknown');
  await bob.bed('release', { bed: 'rack-1' });

  const job = `/console/jobs/${job_id}`;
  t.match(
    await submitter.words('/console/jobs'),
    /It is not known whether .* Next step: .* ask the owner or an admin to dispose/,
  );
  t.match(await support.words('/console/jobs'), /then dispose of the job.* rack-1 \S+ bob /);
  t.notMatch(await submitter.words(job), 'Dispose');
  t.match(await stranger.words('/console/jobs'), 'No jobs yet');
  t.equal((await stranger.open(job)).status, 404);
  t.match(await stranger.words(RACK), `${job_id} may still be running`);
  t.match(await support.words('/console/overview'), /Nobody is waiting.* Unfinished jobs .* unknown rack-1/);

  t.match(
    wordsOf(await support.act(job, 'dispose', { reason: 'Powered off' })),
    /disposed .*Disposed of by You .*Powered off/,
  );
  t.match(await carol.get('/beds'), { counts: { free: 3 } });
});

t.test('a lab with no inventory says how to add beds, and is closed to customers', async (t) => {
  const { server, alice } = await openBedLab(t, null);
  const member = await consoleAs(server, alice);
  t.match(await member.words('/console/beds'), /No beds yet .*leasehold bed publish/);
  t.equal((await member.open(RACK)).status, 404);
  t.equal((await (await consoleAs(server, { role: 'customer' })).open('/console/beds')).status, 403);
});

t.test(
  'an engineer reserves a bed that matches, queues for another with the page closed, and releases both',
  async (t) => {
    const { server, bob, carol, held } = await openBedLab(t);
    const engineer = await consoleAs(server, carol);
    const act = async (...form) => wordsOf(await engineer.act(...form));
    await bob.bed('acquire', { bed: 'rack-3' });
    t.match((await engineer.open('/console/beds?q=imx')).text, 'value="board=imx8, site=lab-a"');
    t.match(
      await act('/console/beds', 'reserve_any', { match: 'board=imx8' }),
      'rack-3 is held by another run. Join the queue',
    );
    t.match(
      await act('/console/beds', 'reserve_any', { match: 'site=lab-a' }),
      /rack-1 .*You hold this bed.*How to reach it .*192.0.2.10:7001/,
    );

    t.match(await act('/console/bed?name=rack-3', 'queue'), 'You are in the queue');
    const waiting = await engineer.open('/console/beds');
    t.match(wordsOf(waiting), /You are waiting .* next You rack-3/);
    await bob.bed('release', { bed: 'rack-3' });
    await until(async () => (await carol.get('/beds?holding=true')).total === 2);
    t.match(await engineer.words('/console/beds?mine=held'), /^(?!.*rack-2).*rack-1 held.*rack-3 held/);
    t.match(await engineer.words('/console/beds?mine=owned'), 'No bed matches');
    for (const path of [RACK, '/console/beds']) t.match(await act(path, 'release'), 'The bed is released');
    t.same(await held(), []);
    t.match(wordsOf(await waiting.submit({}, 'value="cancel_wait"')), 'Nothing was changed');
  },
);

t.test('the queue says what each run waits for, and passes over one that a closure keeps out', async (t) => {
  const { server, admin, alice, bob, carol } = await openBedLab(t);
  await admin.bed('acquire', { beds: ['rack-1', 'rack-2'] });
  const queued = { wait_seconds: 600, detached: true };
  await alice.bed('acquire', { beds: ['rack-1', 'rack-2'], ...queued });
  await bob.bed('acquire', { match: ['board=rpi5'], ...queued });
  await admin.bed('maintenance', { bed: 'rack-1', reason: 'Rewiring' });
  const engineer = await consoleAs(server, carol);
  await until(async () => /stalled/.test(await engineer.words('/console/queue')));
  t.match(await engineer.words('/console/queue'), /stalled .* next .*1 bed with board=rpi5 Such as rack-1 , rack-2/);
});

t.test("a bed's page keeps its past, and a stale one removes no new owner", async (t) => {
  const { server, admin, alice, bob } = await openBedLab(t);
  const staff = await consoleAs(server);
  await alice.bed('register', { bed: 'rack-2' });
  const stale = await staff.open('/console/bed?name=rack-2');
  await admin.post('/admin/registrations', { prefix: 'bed/rack-2/', owner_id: bob.user_id, reason: 'Moved' });
  t.match(wordsOf(await stale.submit({}, 'value="unregister"')), /out of date.*Owner bob/);

  for (let round = 0; round < 7; round++)
    for (const action of ['acquire', 'release']) await bob.bed(action, { bed: 'rack-1' });
  await alice.bed('register', { bed: 'rack-1' });
  const first = await staff.open(RACK);
  const second = await staff.open(/rel="next" href="(.*?)"/.exec(first.text)[1].replace('&#38;', '&'));
  t.equal(
    [first, second]
      .map(wordsOf)
      .join()
      .match(/dut, power, 192.0.2.20|192.0.2.20, dut, power/g).length,
    14,
  );

  await admin.publish(
    INVENTORY.replace('dut: { model: rpi5, c', 'board: { model: rpi5, c')
      .replace('power:', 'pdu:')
      .replace('.20]', '.21]'),
  );
  t.match(await staff.words(RACK), 'with 7 new runs');
  await admin.publish('beds: {}');
  t.match(
    await staff.words('/console/bed?name=rack-3'),
    /^(?!.*(Reserve|Become its owner)).*no longer in the inventory/,
  );
});
