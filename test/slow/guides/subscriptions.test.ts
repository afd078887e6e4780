import t from 'tap';
import { openGuide } from '../../support/guide.ts';
import { until } from '../../support/until.ts';

t.test('the subscriptions guide takes a feed and a gateway through an outage', async (t) => {
  // With `exec`, the shell's `$!` is the server itself.
  const replace = { 'leasehold serve': 'exec leasehold serve' };
  const guide = await openGuide(t, 'docs/subscriptions.md', { server: null, env: { PORT: '0' }, replace });
  await guide.runUntil('Publish a feed');
  const [, url, port] = await guide.printed(/serving on (\S+:(\d+))\n/, { seconds: 120 });
  await guide.sh('server=$!');
  guide.replace['http://127.0.0.1:7070'] = url;
  [, guide.replace.KEY] = /\/sub\/v2\/(\S+)/.exec(await guide.runUntil('Fetch it'));

  await guide.runUntil('Check that it is ready');
  const [, gateway] = await guide.printed(/gateway is serving on (\S+)\n/);
  guide.replace['http://127.0.0.1:7071'] = gateway;
  await guide.runUntil('Try an outage');
  await guide.sh(`kill $server; wait $server; PORT=${port}`);
  await guide.runUntil('See who fetched');
  await until(async () => (await (await fetch(`${gateway}/healthz`)).json()).backlog === 0, 60_000);
  await guide.runToEnd();
  t.equal((await fetch(`${gateway}/sub/v2/${guide.replace.KEY}`)).status, 404);
});
