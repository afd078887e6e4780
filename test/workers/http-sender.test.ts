import { once } from 'node:events';
import { createServer } from 'node:http';
import { mock } from 'node:test';
import t from 'tap';
import { interpret } from '../../workers/answers.ts';
import { HttpSender } from '../../workers/http-sender.ts';

async function silentServer(t) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const sender = new HttpSender();
  t.teardown(() => {
    sender.close();
    server.close().closeAllConnections();
  });
  const post = (scheme) =>
    sender.send({
      url: `${scheme}://127.0.0.1:${server.address().port}`,
      secrets: ['whsec_AAAA'],
      id: 'job',
      at: 0,
      body: '{}',
    });
  return { server, post };
}

t.test('an executor that takes the request and stays silent for 30 s leaves the job in doubt', async (t) => {
  const { server, post } = await silentServer(t);
  mock.timers.enable({ apis: ['setTimeout'] });
  const result = post('http');
  await once(server, 'request');
  mock.timers.tick(30_000);
  mock.timers.reset();
  t.match(interpret(await result, 1), { event: { type: 'lost' }, note: /timed out after 30 s/ });
});

t.test('a failed TLS handshake counts as never reached', async (t) => {
  const { post } = await silentServer(t);
  t.match(interpret(await post('https'), 1), { event: { type: 'notTaken' } });
});
