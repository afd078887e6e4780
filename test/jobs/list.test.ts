import t from 'tap';
import { jobBecomes, startExecutor } from '../support/executor.ts';
import { openLab } from '../support/lab.ts';

const ANSWERS = {
  succeeded: { status: 200, body: '{"status": "succeeded"}' },
  failed: { status: 200, body: '{"status": "failed"}' },
  running: { status: 202 },
};

t.test("every mix of filters lists just the jobs that match, and only a member's own", async (t) => {
  const { admin, alice, bob } = await openLab(t);
  const jobs = [];
  for (const executor of ['one', 'two']) {
    await startExecutor(t, admin, { name: executor, prefix: 'lab/' }, ({ payload }) => ANSWERS[payload]);
    for (const user of [alice, bob]) {
      const keys = [`lab/${user.name}/${executor}`];
      const { run_id } = await user.acquire(keys);
      for (const status of Object.keys(ANSWERS)) {
        const { job_id } = await user.post('/jobs', { executor, run_id, keys, payload: status });
        await jobBecomes(user, job_id, status);
        jobs.unshift({ job_id, user, executor, run_id, status, unfinished: status === 'running' });
      }
    }
  }

  const choices = {
    executor: ['one', 'none'],
    status: [...Object.keys(ANSWERS), 'fenced'],
    unfinished: [true, false],
    run_id: [jobs.at(-1).run_id],
  };
  let filters = [{}];
  for (const [name, values] of Object.entries(choices)) {
    filters = filters.flatMap((filter) => [filter, ...values.map((value) => ({ ...filter, [name]: value }))]);
  }
  for (const viewer of [admin, alice]) {
    for (const filter of filters) {
      const matches = (job) => Object.entries(filter).every(([name, value]) => job[name] === value);
      const expected = jobs.filter((job) => (viewer === admin || job.user === viewer) && matches(job));
      const query = new URLSearchParams(filter);
      const found = (await viewer.get(`/jobs?${query}`)).jobs;
      t.same(...[found, expected].map((list) => list.map(({ job_id }) => job_id)), `${viewer.name}: ${query}`);
    }
  }
});
