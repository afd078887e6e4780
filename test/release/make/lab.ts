/** More than the 100 matches beyond which a run records only a shortlist. */
const FLEET = 105;

function inventory(fleetSize) {
  const rack = { labels: { board: 'imx8' }, devices: { dut: { console: '192.0.2.10:7001' }, power: {} } };
  const beds = [
    ...[1, 2, 3, 4].map((n) => [`rack-${n}`, { ...rack, addresses: [`192.0.2.2${n}`] }]),
    ...Array.from({ length: fleetSize }, (_, n) => [
      `pi-${n}`,
      { labels: { board: 'rpi5', 10: 'x', 9: 'y' }, devices: { dut: {} } },
    ]),
  ];
  return { source: JSON.stringify({ beds: Object.fromEntries(beds) }) };
}

async function makeKeyRuns({ admin, postOnce }, { alice, bob }) {
  await admin.post('/admin/spaces', { prefix: 'timed/', max_ttl_seconds: 3600 });
  const label = 'Zoë\'s "nightly" \\ 試験 🧪';
  const timed = await postOnce(alice, '/runs', {
    requests: [{ op: 'acquire', keys: ['timed/licence'], ttl_seconds: 600 }],
    label,
  });
  const renewal = { op: 'renew', keys: ['timed/licence'], ttl_seconds: 1200 };
  await postOnce(alice, '/runs', { requests: [renewal], predecessor: timed.run_id });

  await alice.register('lab/bench/');
  await bob.acquire('lab/bench/scope');
  await alice.forceRelease('lab/bench/scope', 'needed for a demo');
  await admin.post('/admin/registrations', { prefix: 'lab/shelf/', owner_id: bob.user_id, reason: 'he built it' });

  const first = await alice.acquire('lab/meter');
  await bob.cancel(await bob.acquire('lab/meter', { wait_seconds: 600 }));
  await bob.wait(await bob.acquire('lab/meter', { wait_seconds: 1 }));
  const next = await postOnce(bob, '/runs', { requests: [{ op: 'acquire', keys: ['lab/meter'] }], wait_seconds: 600 });
  await alice.release(first, 'lab/meter');
  await bob.wait(next);
  return { timed: timed.run_id, meter: next.run_id };
}

async function makeBedRuns({ admin, postOnce }, { alice, bob }) {
  const bed = (api, action, body) => postOnce(api, `/beds/${action}`, body);
  await admin.put('/admin/inventory', inventory(FLEET + 1));
  await admin.put('/admin/inventory', inventory(FLEET));
  for (const name of ['rack-1', 'rack-2', 'rack-3']) await bed(alice, 'register', { bed: name });
  await bed(alice, 'unregister', { bed: 'rack-3', reason: 'moved away' });
  await bed(bob, 'search', { need: { board: 'imx8' }, limit: 2 });
  await bed(bob, 'facts', { bed: 'rack-1' });
  const evicted = await bed(bob, 'acquire', { bed: 'rack-2' });
  await bed(alice, 'force_release', { bed: 'rack-2', reason: 'on fire', expected_run: evicted.run_id });
  await bed(alice, 'maintenance', { bed: 'rack-2', reason: 'new fan', stop_jobs: true });
  const brief = await bed(bob, 'acquire', { beds: ['rack-3'], need: { board: 'imx8' }, keys: ['lab/cable'] });
  await bed(bob, 'release', { predecessor: brief.run_id });
  const device = await bed(bob, 'acquire', { bed: 'rack-1', devices: ['dut'], label: 'bisecting' });
  const six = await bed(alice, 'acquire', { need: { board: 'rpi5', 10: 'x', 9: 'y' }, count: 6 });
  return { device: device.run_id, six: six.run_id };
}

/** Waiters lapse, so `queue` is for the last moment. */
export async function makeLab(site) {
  const { release, admin, postOnce } = site;
  const [alice, bob, carol] = await Promise.all(
    ['alice', 'bob', 'carol'].map((name) => release.newMember(admin, name)),
  );
  const runs = { ...(await makeKeyRuns(site, { alice, bob })), ...(await makeBedRuns(site, { alice, bob })) };

  async function queue() {
    const wait_seconds = 3600;
    const forMeter = await postOnce(carol, '/runs', {
      requests: [{ op: 'acquire', keys: ['lab/meter'] }],
      wait_seconds,
    });
    const secondForMeter = await alice.acquire('lab/meter', { wait_seconds });
    const forFleet = await postOnce(carol, '/beds/acquire', { need: { board: 'rpi5' }, count: 100, wait_seconds });
    return {
      tokens: { alice: alice.token, bob: bob.token, carol: carol.token },
      runs: { ...runs, forMeter: forMeter.run_id, secondForMeter: secondForMeter.run_id, forFleet: forFleet.run_id },
    };
  }
  return { queue };
}
