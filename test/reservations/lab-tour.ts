/** Makes every call of a lab and of subscriptions once, and leaves things as it found them. */
import { randomUUID } from 'node:crypto';
import { INVENTORY } from '../beds/bed-lab.ts';
import { eventFor, fetchFeed, postEvents } from '../subscriptions/feeds.ts';
import { consoleAs } from '../support/console.ts';
import { accept, jobBecomes, startExecutor, succeed } from '../support/executor.ts';
import { BUSY_BED, IDLE_BED, pastId } from './long-history.ts';

const once = () => ({ headers: { 'idempotency-key': randomUUID() } });

async function useKeys({ admin, alice, bob }) {
  const prefix = `lab/${randomUUID()}/`;
  const key = `${prefix}dut`;
  await alice.register(prefix);
  const run = await bob.post('/runs', { requests: [{ op: 'acquire', keys: [key] }] }, once());
  const [waiter, quitter] = [
    await alice.acquire(key, { wait_seconds: 60 }),
    await bob.acquire(key, { wait_seconds: 60 }),
  ];
  await Promise.all([bob.checkIn(run), bob.show(run), alice.poll(waiter), admin.get('/leases/queue')]);
  await bob.cancel(quitter);
  await alice.forceRelease(key, 'needed');
  await alice.poll(waiter);
  await alice.cancel(waiter);
  await admin.post('/admin/registrations', { prefix, owner_id: bob.user_id, reason: 'moved' });
  await bob.unregister(prefix);
  const timed = await alice.acquire('timed/dut', { ttl_seconds: 60 });
  await alice.renew(timed, 'timed/dut', 120);
  await alice.release(timed, 'timed/dut');
}

async function useBeds({ admin, alice, bob }) {
  const bed = 'rack-2';
  await admin.publish(`${INVENTORY}# ${randomUUID()}`);
  await alice.bed('register', { bed });
  await alice.bed('search');
  await alice.bed('facts', { bed });
  await bob.bed('release', { predecessor: (await bob.bed('acquire', { need: { site: 'lab-b' } })).run_id });
  await bob.bed('acquire', { bed });
  await alice.bed('maintenance', { bed, reason: 'new cables' });
  await alice.bed('force_release', { bed, reason: 'needed' });
  await alice.bed('maintenance', { bed, reason: null });
  await alice.bed('unregister', { bed });
}

async function useJobs({ admin, alice }, executor) {
  const run = await alice.acquire('lab/dut');
  const job = { executor: executor.name, run_id: run.run_id, keys: ['lab/dut'] };
  async function submit(answer, becomes) {
    executor.answer = answer;
    return (await jobBecomes(alice, (await alice.post('/jobs', job, once())).job_id, becomes)).job_id;
  }
  await submit(succeed, 'succeeded');
  await executor.report(await submit(accept, 'running'));
  await admin.post(`/admin/jobs/${await submit(accept, 'running')}/dispose`, { reason: 'stuck' });
  const doubted = await submit(
    () => ({ status: 500 }),
    ({ detail }) => /answered 500/.test(detail),
  );
  await executor.report(doubted);
  await alice.send('POST', `/jobs/${doubted}/cancel`);
  await alice.get(`/jobs?run_id=${run.run_id}`);
  await alice.release(run, 'lab/dut');
  return doubted;
}

async function useFeeds({ admin, server }, browser) {
  const label = randomUUID();
  const { subscription_id, key } = await admin.post('/admin/subscriptions', { label, documents: { v2: 'feed' } });
  const path = `/admin/subscriptions/${subscription_id}`;
  const events = [eventFor(key), eventFor(key)];
  await Promise.all([fetchFeed(server.url, key), postEvents(server.url, events), postEvents(server.url, events)]);
  await Promise.all([admin.get(path), admin.get(`/admin/subscriptions?label=${label}`)]);
  await browser.words(`/console/subscriptions/${subscription_id}`);
  await admin.put(`${path}/documents`, { documents: { cat: 'feed' } });
  await admin.post(`${path}/reset`);
  await admin.delete(`/admin/subscription-records?label=${label}`);
  await admin.delete(path);
}

const JOB_FILTERS = [
  '',
  'unfinished=true',
  'unfinished=false',
  'executor=retired',
  'executor=busy',
  'executor=none',
].flatMap((filter) =>
  ['', 'succeeded', 'failed', 'fenced', 'unknown'].map((status) => `${filter}${status && `&status=${status}`}`),
);
const HISTORY_FILTERS = [
  ...['', 'old/', 'lab/', 'lab/11', 'old/77', 'bed/', `bed/${BUSY_BED}/`, `bed/${IDLE_BED}/`, 'none/'].map(
    (prefix) => `prefix=${prefix}`,
  ),
  ...[BUSY_BED, IDLE_BED].map((bed) => `key=bed/${bed}/device/dut`),
];

/** Each list, with the cursor of a page near its end. */
const LISTS = [
  ...JOB_FILTERS.map((filter) => [`/jobs?${filter}`, pastId('job', 9)]),
  ...HISTORY_FILTERS.map((filter) => [`/leases/history?${filter}`, 9]),
  ...['', 'lab/', 'old/', 'bed/'].map((prefix) => [`/leases?prefix=${prefix}`, 'lab/9999']),
  ...['', 'condition=free', 'mine=true', 'q=rpi5'].map((filter) => [`/beds?${filter}`, 'rack-2']),
];

async function readLists({ admin, alice }, browser) {
  for (const [path, cursor] of LISTS) {
    for (const api of [admin, alice]) {
      await api.get(`${path}&limit=3`);
      await api.get(`${path}&limit=3&cursor=${cursor}`);
    }
  }
  for (const query of ['limit=3', `cursor=${pastId('sub', 3)}`, `user_id=${alice.user_id}`]) {
    await admin.get(`/admin/subscriptions?${query}`);
  }
  for (const path of ['/spaces', '/admin/executors', '/admin/inventory', '/admin/inventory/versions'])
    await admin.get(path);
  const beds = [BUSY_BED, IDLE_BED].map((bed) => `bed?name=${bed}`);
  for (const page of [...beds, 'beds', 'queue', 'jobs', 'jobs?status=failed', 'executors', 'subscriptions']) {
    const { status } = await browser.open(`/console/${page}`);
    if (status !== 200) throw new Error(`The page ${page} answered ${status}`);
  }
}

export async function openTour(t, lab) {
  const executor = await startExecutor(t, lab.admin, { prefix: 'lab/' });
  const browser = await consoleAs(lab.server);
  return {
    async change() {
      await useKeys(lab);
      await useBeds(lab);
      await browser.words(`/console/jobs/${await useJobs(lab, executor)}`);
      await useFeeds(lab, browser);
    },
    read: () => readLists(lab, browser),
  };
}
