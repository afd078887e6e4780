import t from 'tap';
import { openBedLab } from '../beds/bed-lab.ts';
import { consoleAs, consoleInBrowser, sendDialog, wordsOf } from '../support/console.ts';
import { jobBecomes, startExecutor } from '../support/executor.ts';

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
  await sendDialog(page, 'Claim');
  await page.getByText('The bed is yours.').waitFor();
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
  t.match(await submitter.words('/console/jobs'), /It is not known whether .* Next step: /);
  t.notMatch(await submitter.words(job), 'Dispose');
  t.match(await stranger.words('/console/jobs'), 'No jobs yet');
  t.equal((await stranger.open(job)).status, 404);
  t.match(await stranger.words(RACK), `${job_id} may still be running`);
  t.match(await support.words('/console/overview'), /Nobody is waiting.* Unfinished jobs .* unknown rack-1/);

  t.match(wordsOf(await support.act(job, 'dispose', { reason: 'Powered off' })), /disposed .*Powered off/);
  t.match(await carol.get('/beds'), { counts: { free: 3 } });
});

t.test('a lab with no inventory says how to add beds, and is closed to customers', async (t) => {
  const { server, alice } = await openBedLab(t, null);
  const member = await consoleAs(server, alice);
  t.match(await member.words('/console/beds'), /No beds yet .*leasehold bed publish/);
  t.equal((await member.open(RACK)).status, 404);
  t.equal((await (await consoleAs(server, { role: 'customer' })).open('/console/beds')).status, 403);
});
