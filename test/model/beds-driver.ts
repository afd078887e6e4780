/** Carries the model's commands to two real servers, and puts their answers into the model's terms. */
import { openBedLab } from '../beds/bed-lab.ts';
import { accept, startExecutor } from '../support/executor.ts';
import { startServer } from '../support/server.ts';
import { BEDS, CHECK_EVERY, PRIORITY_LIMITS, RECLAIM_AFTER } from './beds-model.ts';

export async function openTwoServers(t) {
  const lab = await openBedLab(t, null);
  const servers = [lab.server, await startServer(t, { database: lab.database })];
  const executor = await startExecutor(t, lab.admin, { prefix: 'bed/' }, accept);
  for (const [user, max_priority] of Object.entries(PRIORITY_LIMITS))
    await lab.admin.put(`/admin/priority-limits/${lab[user].user_id}`, { max_priority });
  return { ...lab, servers, executor, clock: await lab.database.stopClock() };
}

let scenarios = 0;

/** Each scenario publishes beds of its own. */
export async function beginScenario(lab) {
  const { admin, alice, servers, executor, clock } = lab;
  const suffix = `-${++scenarios}`;
  const job = { executor: executor.name, timeout: '365d' };
  const beds = Object.entries(BEDS).map(([name, { labels, cleanup, check, reclaim, access }]) => [
    name + suffix,
    {
      labels,
      access,
      devices: { dut: {}, power: {} },
      cleanup: cleanup && job,
      check: check && { ...job, every: CHECK_EVERY },
      reclaim_after: reclaim && RECLAIM_AFTER,
    },
  ]);
  await admin.put('/admin/inventory', { source: JSON.stringify({ beds: Object.fromEntries(beds) }) });
  for (const [name] of beds) {
    await admin.post('/admin/registrations', { prefix: `bed/${name}/`, owner_id: alice.user_id, reason: 'hers' });
  }
  const ids = new Map();

  async function act(api, action, { bed, ...body }, name?) {
    const { data, error, reason } = await api.send('POST', `/beds/${action}`, { bed: bed && bed + suffix, ...body });
    if (!data) return reason ?? error;
    ids.set(name, data.run_id);
    if (data.status === 'waiting') return 'waiting';
    return name ? `granted ${data.beds.map((each) => each.name.replace(suffix, '')).sort()}` : 'done';
  }

  async function byLabels(api, body, name) {
    const answer = await act(api, 'acquire', body, name);
    return ['held', 'closed', 'cleaning', 'draining'].includes(answer) ? 'unavailable' : answer;
  }

  const commands = {
    acquire: (api, { name, bed, agrees }) => act(api, 'acquire', { bed, accept_reclaim: agrees }, name),
    queue: (api, { name, bed, agrees, priority }) =>
      act(api, 'acquire', { bed, accept_reclaim: agrees, priority, detached: true, wait_seconds: 86_400 }, name),
    nest: (api, { name, bed, agrees, run }) =>
      act(api, 'acquire', { bed, accept_reclaim: agrees, predecessor: ids.get(run), wait_seconds: 60 }, name),
    cancel: (api, { run }) => api.post(`/runs/${ids.get(run)}/cancel`).then(() => 'done'),
    choose: (api, { name, board, agrees }) => byLabels(api, { need: { board }, accept_reclaim: agrees }, name),
    match: (api, { name, selectors, agrees }) => byLabels(api, { match: selectors, accept_reclaim: agrees }, name),
    async mine(api) {
      const { runs } = await api.get('/beds/mine?limit=1000');
      const here = (names) => names.filter((name) => name?.endsWith(suffix)).map((name) => name.replace(suffix, ''));
      const held = here(runs.flatMap(({ beds }) => beds)).sort();
      return `holds ${held} and waits for ${here(runs.map(({ waits_for }) => waits_for))}`;
    },
    release: (api, { bed }) => act(api, 'release', { bed }),
    force: (api, { bed }) => act(api, 'force_release', { bed, reason: 'hung' }),
    report: (api, { bed, stillRunning }) => act(api, 'report', { bed, reason: 'smoke', still_running: stillRunning }),
    maintain: (api, { bed, begin }) => act(api, 'maintenance', { bed, reason: begin ? 'rewiring' : null }),
    checkIn: (api, { run, stop }) =>
      api.post(`/runs/${ids.get(run)}/check-in`, { stop_seconds: stop }).then(() => 'done'),
    async finish(_, { bed, ending }) {
      const [{ unfinished_job: id }] = (await alice.leases(`bed/${bed}${suffix}/`)).leases;
      const { payload } = await executor.arrival(id);
      await (ending === 'disposed'
        ? alice.post(`/jobs/${id}/dispose`, { reason: 'stuck' })
        : executor.report(id, { status: ending }));
      return `${payload.kind}-${ending}`;
    },
    advance: (_, { seconds }) => clock.advance(seconds).then(() => 'done'),
  };

  return {
    send: (command) => commands[command.kind](lab[command.user].at(servers[command.server]), command),
    async look() {
      const [board, { waiters }] = await Promise.all([
        admin.get(`/beds?limit=${beds.length}`),
        admin.get('/leases/queue?limit=1000'),
      ]);
      const inLine = (bed) =>
        waiters
          .filter(({ keys }) => keys.includes(`bed/${bed}/device/dut`))
          .sort((a, b) => a.position - b.position)
          .map(({ run }) => [...ids].find(([, id]) => id === run)[0]);
      return board.beds.map(({ name, state, leases: [lease] }) => [
        state,
        lease && (lease.label ? `${lease.holder.name}'s ${lease.label.replace('-', '')}` : lease.holder.name),
        ['maintenance', 'quarantined'].includes(state) ? [] : inLine(name),
      ]);
    },
  };
}
