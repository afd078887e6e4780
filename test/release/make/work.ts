/** Jobs and webhook deliveries in every status. The worker is killed in mid-send, and none runs after it. */
import { sellAndHold } from './licences.ts';

async function makeEndedJobs({ release, admin }, { member, run, submit }) {
  const cancelled = await submit('cancelled');
  await member.post(`/jobs/${cancelled}/cancel`);
  const disposed = await submit('disposed');
  await admin.post(`/admin/jobs/${disposed}/dispose`, { reason: 'given up' });
  const fenced = await submit('fenced');
  await member.release(run, 'lab/job/fenced');
  const jobs = { cancelled, disposed, fenced, succeeded: await submit('succeeded'), failed: await submit('failed') };
  return () =>
    Promise.all(Object.entries(jobs).map(([status, id]) => release.jobBecomes(member, id, status))).then(() => jobs);
}

async function makeEndedDeliveries({ t, release, admin }) {
  const receiver = await release.startReceiver(t, admin, { events: ['order.refunded'] });
  // A delivery fails when it falls due on a disabled endpoint.
  const failed = await receiver.ping();
  await admin.patch(receiver.path, { disabled: true });
  async function finish() {
    await release.deliveryBecomes(admin, failed, { status: 'failed' });
    await admin.patch(receiver.path, { disabled: false });
    const delivered = await receiver.ping();
    await release.deliveryBecomes(admin, delivered, { status: 'delivered' });
    return { failed, delivered };
  }
  return { receiver, finish };
}

export async function makeWork(site, shop) {
  const { t, release, admin, env, postOnce } = site;
  const { accept, hang, jobBecomes, succeed } = release;
  const answers = {
    succeeded: succeed,
    failed: () => ({ status: 400 }),
    running: accept,
    draining: accept,
    inDoubt: () => ({ status: 500 }),
    turnedAway: () => ({ status: 429 }),
    midSend: hang,
  };
  const executor = await release.startExecutor(t, admin, { prefix: 'lab/' }, (job) => answers[job.payload.name](job));
  const backend = await release.startExecutor(t, admin, { application_id: shop.application_id });
  const member = await release.newMember(admin, 'ci');
  const keyOf = (name) => `lab/job/${name}`;
  const run = await member.acquire([...Object.keys(answers), 'cancelled', 'disposed', 'fenced', 'queued'].map(keyOf));
  async function submit(name) {
    const body = {
      executor: executor.name,
      run_id: run.run_id,
      keys: [keyOf(name)],
      payload: { name, ratio: 0.5, 2: 'é' },
    };
    return (await postOnce(member, '/jobs', body)).job_id;
  }

  const endedJobs = await makeEndedJobs(site, { member, run, submit });
  const { receiver, finish } = await makeEndedDeliveries(site);
  const worker = release.startCli(t, ['work'], env);
  const [ended, endedDeliveries] = [await endedJobs(), await finish()];

  const jobs = {};
  for (const name of ['running', 'draining', 'midSend', 'inDoubt', 'turnedAway']) jobs[name] = await submit(name);
  receiver.answer = () => 503;
  const retrying = await receiver.ping();
  await release.until(async () => (await admin.get(`/admin/deliveries/${retrying}`)).detail);
  receiver.answer = hang;
  const midSend = await receiver.ping();
  await release.until(() => receiver.received.some(({ id }) => id === midSend));
  await Promise.all([jobBecomes(member, jobs.running, 'running'), jobBecomes(member, jobs.draining, 'running')]);
  await executor.arrival(jobs.midSend);
  await executor.arrival(jobs.inDoubt);
  await jobBecomes(member, jobs.turnedAway, ({ status, attempts }) => status === 'queued' && attempts > 0);
  worker.child.kill('SIGKILL');
  await worker.exited;

  await member.release(run, keyOf('draining'));
  jobs.queued = await submit('queued');
  const { customer, held } = await sellAndHold(site, shop);
  const seatJob = await postOnce(customer, '/jobs', {
    executor: backend.name,
    seat: held.claim,
    payload: { name: 'onSeat' },
  });
  await shop.issueCode('order-4');
  await admin.post('/admin/orders/order-4/refund');
  const [announced] = (await receiver.deliveries()).filter(({ type }) => type === 'order.refunded');

  const reportTokenOf = async (name) => [name, (await executor.arrival(jobs[name])).report_token];
  return {
    token: member.token,
    executors: [executor, backend].map(({ name, secret }) => ({ name, secret })),
    ended,
    jobs: { ...jobs, onSeat: seatJob.job_id },
    reportTokens: Object.fromEntries(await Promise.all(['running', 'draining'].map(reportTokenOf))),
    endpoint: { name: receiver.name, secret: receiver.secret },
    deliveries: { ...endedDeliveries, retrying, midSend, announced: announced.delivery_id },
  };
}
