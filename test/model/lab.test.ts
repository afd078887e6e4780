import { deepStrictEqual } from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import t from 'tap';
import { mismatches } from '../support/lab.ts';
import { beginScenario, openTwoServers } from './lab-driver.ts';
import { newLab, perform, sight } from './lab-model.ts';
import { commandsFor, scenario, USERS } from './lab-traffic.ts';
import { search } from './search.ts';

const WORTH_REACHING = [
  ...['done', 'waiting', 'held', 'queued', 'job_unfinished', 'would_deadlock', 'ttl_too_long', 'no_expiry'],
  ...[
    'not_holder',
    'not_owner',
    'not_held',
    'holder_changed',
    'already_owned',
    'overlaps',
    'leases_held',
    'draining',
    'priority_too_high',
  ],
]
  .map((answer) => `run ${answer}`)
  .concat('poll done', 'poll waiting', 'cancel cancelled', 'submit fenced', 'dispatch sent', 'dispatch fenced');

/** Every state that these commands, taken in some order, could have left while giving these answers. */
function explain(lab, calls) {
  if (calls.length === 0) return [lab];
  return calls.flatMap((call) => {
    const { lab: next, answers } = perform(lab, call.command);
    return answers.includes(call.answer)
      ? explain(
          next,
          calls.filter((other) => other !== call),
        )
      : [];
  });
}

const distinct = (labs) =>
  labs.filter((lab, index) => labs.findIndex((other) => isDeepStrictEqual(lab, other)) === index);

t.test('two servers on one database keep keys, owners, the queue and jobs as the model does', async (t) => {
  const servers = await openTwoServers(t);

  async function play(rounds, reached) {
    const { send, look } = await beginScenario(servers);
    let labs = [newLab()];
    for (const [index, plans] of rounds.entries()) {
      const before = labs;
      const calls = await Promise.all(
        commandsFor(before[0], index, plans).map(async (command) => ({ command, answer: await send(command) })),
      );
      const user = USERS[index % USERS.length];
      const seen = await look(user, index % 2);
      labs = distinct(before.flatMap((lab) => explain(lab, calls))).filter((lab) =>
        isDeepStrictEqual(sight(lab, user), seen),
      );
      if (labs.length === 0) throw new Error(`No order explains ${JSON.stringify({ calls, user, seen, before })}`);
      for (const { command, answer } of calls) reached.add(`${command.kind} ${answer.split(' ')[0]}`);
    }
    deepStrictEqual(await mismatches(servers.admin), []);
  }

  await search(t, scenario, play, { runs: 20, worthReaching: WORTH_REACHING });
});
