import { readFileSync } from 'node:fs';
import t from 'tap';
import { READ_JOBS } from '../../src/monitoring/backlog.ts';
import { labWithExecutor } from '../jobs/setting.ts';
import { succeed } from '../support/executor.ts';
import { licensedPair } from '../support/licensing.ts';
import { ADMIN_TOKEN } from '../support/server.ts';

async function scrape({ url }) {
  const text = await (await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${ADMIN_TOKEN}` } })).text();
  return Object.fromEntries([...text.matchAll(/^leasehold_(\S+) (\S+)$/gm)].map(([, name, n]) => [name, Number(n)]));
}

t.test('the monitoring page alerts only on series that the metrics page lists', async (t) => {
  const seriesOf = (page) => readFileSync(`docs/${page}.md`, 'utf8').match(/leasehold_\w+/g);
  const listed = seriesOf('metrics');
  t.same(
    seriesOf('monitoring').filter((name) => !listed.includes(name)),
    [],
  );
});

t.test('requests count by route and refusals by code, and no label holds a part of a URL', async (t) => {
  const { server, laptop, desktop } = await licensedPair(t);
  const lease = await laptop.acquire();
  await Promise.all([laptop.heartbeat(lease), laptop.heartbeat(lease), desktop.tryAcquire()]);
  await Promise.all(['/sub/v2/a-secret-key', '/a-secret-key'].map((path) => fetch(server.url + path)));
  await scrape(server);
  const series = await scrape(server);
  t.has(series, {
    'requests_total{route="/api/v1/auth/leases/heartbeat"}': 2,
    'requests_total{route="/sub/:client/:key"}': 1,
    'requests_total{route="unknown"}': 1,
    'refusals_total{error="lease_conflict"}': 1,
    'refusals_total{error="overloaded"}': 0,
    batch_size_sum: 4,
  });
  t.notMatch(Object.keys(series).join(), 'secret');
});

t.test('a scrape shows the queue and the unfinished jobs, and reads no finished job', async (t) => {
  const { server, database, bob, submit } = await labWithExecutor(t, succeed, { workers: false });
  const clock = await database.stopClock();
  t.has(await scrape(server), { queue_waiters: 0, queue_oldest_seconds: 0, 'jobs{status="queued"}': 0 });
  await Promise.all([submit(), submit(), bob.acquire('lab/dut', { wait_seconds: 600 })]);
  await database.sql(`insert into jobs (id, executor_id, user_id, fences, payload, status, created_at, ended_at)
    select 'job_' || n, (select id from executors), 'usr_gone', '[]', '', 'succeeded', now(), now()
    from generate_series(1, 5000) n; analyze jobs`);
  await clock.advance(7);
  t.has(await scrape(server), {
    queue_waiters: 1,
    queue_oldest_seconds: 7,
    'jobs{status="queued"}': 2,
    'jobs{status="unknown"}': 0,
    'jobs_oldest_seconds{status="queued"}': 7,
  });
  const plan = JSON.stringify(await server.app.services.batchDb.query(`explain analyze ${READ_JOBS}`));
  t.match(plan, /Index Scan using \w+ on jobs [^"]*actual [^"]*rows=2\b/);
  t.notMatch(plan, 'Rows Removed by Filter');
});
