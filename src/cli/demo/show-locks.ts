import { Locks } from '../../client/locks.ts';
import type { Demo } from './demo.ts';

const NAME = 'nightly-invoices';

export async function showLocks(demo: Demo): Promise<void> {
  demo.printHeading('A lock that one worker holds at a time');
  const api = await demo.createUser('billing', 'member', ['locks']);
  const locks = new Locks(api);
  const check = async (token: number): Promise<string> => {
    const { valid } = await api.call('POST /locks/check', { body: { name: NAME, token } });
    return `token ${token} ${valid ? 'passes' : 'fails'} the check`;
  };

  const { waiting } = await locks.request(NAME, async (first) => {
    demo.printStep(`A worker asks for ${NAME}.`, `it holds token ${first.token}`);
    const tried = await locks.request(NAME, { ifAvailable: true }, (lock) => (lock ? 'it is free' : 'it is taken'));
    demo.printStep('A second worker tries it, and then waits its turn.', tried);
    return {
      waiting: locks.request(NAME, async (second) => {
        demo.printStep('The first one finishes.', `the second holds token ${second.token}`);
        demo.printStep('A late write by each arrives.', `${await check(first.token)}; ${await check(second.token)}`);
      }),
    };
  });
  await waiting;
}

/** Three schedulers take turns to lead. */
export async function seedLocks(demo: Demo): Promise<void> {
  const locks = new Locks(await demo.createUser('scheduler', 'member', ['locks']));
  for (const value of ['192.0.2.11:8080', '192.0.2.12:8080', '192.0.2.13:8080']) {
    demo.repeat(1, () => locks.request('scheduler/leader', { value, signal: demo.ended }, () => demo.pause(20)));
  }
}
