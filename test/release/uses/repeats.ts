import { facts } from '../fixture.ts';

/** Runs and jobs answer a repeat with their present status, so these are the fields that never change. */
function lasting({ path, answer }) {
  if (path === '/jobs') return { job_id: answer.job_id };
  if (path.startsWith('/admin/')) return answer;
  const { run_id, lineage_id, status, leases, beds } = answer;
  return {
    run_id,
    lineage_id,
    ...(status === 'done' && { status, leases }),
    ...(status === 'done' && beds && { beds }),
  };
}

export function useRepeats(t, { as }) {
  const send = ({ token, path, key }, body) =>
    as(token).send('POST', path, body, { headers: { 'idempotency-key': key } });

  t.test('a call that is repeated with its Idempotency-Key gets the first answer', async (t) => {
    for (const call of facts.repeats) {
      t.hasStrict(await send(call, call.body), { status: 200, data: lasting(call) }, `${call.path} ${call.key}`);
    }
  });

  t.test('the same key with another request is refused', async (t) => {
    const changes = {
      '/admin/users': { name: 'another' },
      '/runs': { label: 'another' },
      '/beds/acquire': { label: 'another' },
      '/jobs': { payload: 'another' },
    };
    for (const [path, change] of Object.entries(changes)) {
      const call = facts.repeats.find((each) => each.path === path);
      t.has(await send(call, { ...call.body, ...change }), { error: 'idempotency_conflict' }, path);
    }
  });
}
