/** Judges rounds of `{request, answer}`. A round's requests ran at once, and all were answered before the next round. */
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';

/** Every state of a model that some serial order of the round leaves, if that order gives each request the very answer it got. */
export function explain(outcomes, seats, round) {
  let partial = seats.map((seat) => ({ seat, left: [...round.keys()] }));
  for (const _ of round) {
    const next = new Map();
    for (const { seat: before, left } of partial) {
      for (const index of left) {
        const { request, answer } = round[index];
        for (const { seat, expected } of outcomes(before, request, answer)) {
          const step = { seat, left: left.filter((each) => each !== index) };
          if (isDeepStrictEqual(answer, expected)) next.set(JSON.stringify(step), step);
        }
      }
    }
    partial = [...next.values()];
  }
  if (partial.length === 0) assert.fail(`No serial order explains this: ${JSON.stringify({ seats, round }, null, 1)}`);
  return partial.map(({ seat }) => seat);
}

/** The four promises, checked on the answers alone. They would catch a mistake that the model shared. */
export function promiseChecker() {
  const windows = new Map();

  function record({ request, answer: { data } }, before) {
    const { generation, lease_id } = data;
    const known = before.get(generation);
    const window = windows.get(generation) ?? { lease_id, instance: request.instance, deadline: 0, seenAt: 0 };
    windows.set(generation, window);
    assert.deepEqual([lease_id, request.instance], [window.lease_id, window.instance], 'a generation has one holder');
    assert.ok(generation >= Math.max(...before.keys()), 'generations only rise');
    if (request.kind === 'release') {
      window.released = true;
      return;
    }
    assert.ok(Date.parse(data.expires_at) >= (known?.deadline ?? 0), 'no deadline is shortened');
    window.deadline = Math.max(window.deadline, Date.parse(data.expires_at));
    if (!known) window.seenAt = Math.max(window.seenAt, Date.parse(data.server_time));
  }

  return (round) => {
    const before = structuredClone(windows);
    for (const exchange of round) if (exchange.answer.data?.lease_id) record(exchange, before);
    const instances = new Set([...windows.values()].map(({ instance }) => instance));
    assert.equal(instances.size, windows.size, 'no instance is granted twice');
    for (const [generation, { seenAt }] of windows) {
      const previous = windows.get(generation - 1);
      assert.ok(!previous || previous.released || seenAt >= previous.deadline, 'two windows are never open at once');
    }
  };
}
