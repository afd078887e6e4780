/** Carries the model's commands to two real servers, and puts their answers into the model's terms. */
import { accept, jobBecomes, skipBackoff, startExecutor } from '../support/executor.ts';
import { stoppedLab } from '../support/lab.ts';
import { startServer } from '../support/server.ts';
import { LIMIT, PRIORITY_LIMITS } from './lab-model.ts';

/** Keeps each job queued until a command dispatches it, so that its lease can change in between. */
const HOLD_JOBS_BACK = `
  create function hold_back() returns trigger language plpgsql
    as $$ begin new.start_after = now() + interval '1 hour'; return new; end $$;
  create trigger hold_back before insert on leasehold_tasks.job for each row execute function hold_back()`;

export async function openTwoServers(t) {
  const lab = await stoppedLab(t);
  const servers = [lab.server, await startServer(t, { database: lab.database })];
  await lab.database.sql(HOLD_JOBS_BACK);
  for (const user of ['alice', 'bob'])
    await lab.admin.put(`/admin/priority-limits/${lab[user].user_id}`, { max_priority: PRIORITY_LIMITS[user] });
  return { ...lab, servers, executor: await startExecutor(t, lab.admin, { prefix: 'model/' }, accept) };
}

let scenarios = 0;

/** Each scenario has two spaces of its own. */
export async function beginScenario(lab) {
  const { admin, servers, clock, database, executor } = lab;
  const root = `model/${++scenarios}/`;
  await admin.post('/admin/spaces', { prefix: `${root}open/` });
  await admin.post('/admin/spaces', { prefix: `${root}timed/`, max_ttl_seconds: LIMIT });
  const start = Date.parse(await clock.now());
  const ids = new Map();
  const names = new Map();
  const full = (name) => name && root + name;
  const short = (name) => name.slice(root.length);
  const seconds = (time) => time && (Date.parse(time) - start) / 1000;

  async function post(api, path, body, name?) {
    const { data, error, reason } = await api.send('POST', path, body);
    if (!data) return reason ?? error;
    if (name) {
      ids.set(name, data.job_id ?? data.run_id);
      names.set(ids.get(name), name);
    }
    return data.status === 'waiting' ? `waiting at ${data.position}` : (data.status ?? 'done');
  }

  const commands = {
    run: (api, { name, predecessor, requests, wait, priority }) => {
      const real = requests.map(({ keys, prefix, expected_run, ...request }) => ({
        ...request,
        keys: keys?.map(full),
        prefix: full(prefix),
        expected_run: ids.get(expected_run),
      }));
      return post(
        api,
        '/runs',
        { requests: real, predecessor: ids.get(predecessor), label: name, wait_seconds: wait, priority },
        name,
      );
    },
    poll: (api, { run }) => post(api, `/runs/${ids.get(run)}/wait`, { timeout_seconds: 0 }),
    cancel: (api, { run }) => post(api, `/runs/${ids.get(run)}/cancel`, undefined),
    checkIn: (api, { run, stop }) => post(api, `/runs/${ids.get(run)}/check-in`, { stop_seconds: stop }),
    assign: (api, { prefix, owner }) =>
      post(api, '/admin/registrations', { prefix: full(prefix), owner_id: lab[owner].user_id, reason: 'moved' }),
    advance: (_, command) => clock.advance(command.seconds).then(() => 'done'),
    submit: (api, { name, run, keys }) =>
      post(api, '/jobs', { executor: executor.name, run_id: ids.get(run), keys: keys.map(full) }, name),
    async dispatch(api, { job }) {
      await skipBackoff(database, ids.get(job));
      await jobBecomes(api, ids.get(job), ({ status }) => status !== 'queued' && status !== 'unknown');
      const sent = executor.received.find(({ job_id }) => job_id === ids.get(job));
      return sent ? `sent with ${sent.fences.map(({ key, token }) => `${short(key)}=${token}`).sort()}` : 'fenced';
    },
    finish: async (_, { job }) => (await executor.report(ids.get(job))).error ?? 'succeeded',
  };

  return {
    send: (command) => commands[command.kind](lab[command.user ?? 'admin'].at(servers[command.server]), command),
    async look(user, server) {
      const api = lab[user].at(servers[server]);
      const [listing, { waiters }, { entries }] = await Promise.all([
        api.leases(root),
        api.get(`/leases/queue?prefix=${root}`),
        api.get(`/leases/history?prefix=${root}&limit=1000`),
      ]);
      if (/generation|token|lease_id/.test(JSON.stringify([listing, waiters]))) throw new Error('A token was shown');
      return {
        leases: listing.leases.map(({ key, run, since, until, mine, unfinished_job, label, holder }) => ({
          key: short(key),
          run: names.get(run),
          since: seconds(since),
          until: seconds(until),
          mine,
          job: unfinished_job !== null,
          label,
          holder: holder?.name,
        })),
        registrations: listing.registrations.map(({ prefix, mine, owner }) => ({
          prefix: short(prefix),
          mine,
          owner: owner?.name,
        })),
        draining: listing.draining.map(({ key }) => short(key)),
        named: entries
          .filter(({ op, user_name }) => op === 'acquire' && user_name)
          .map(({ run, subject }) => `${names.get(run)} ${short(subject)}`)
          .sort(),
        queue: waiters.map(({ run, user_name }) => ({ run: names.get(run), user: user_name })),
      };
    },
  };
}
