import t from 'tap';
import { readSettings } from '../src/settings/settings.ts';

const TTL = 'LICENSE_LEASE_TTL_SECONDS';
const HEARTBEAT = 'LICENSE_LEASE_HEARTBEAT_SECONDS';

t.test('with nothing set it listens on loopback, trusts no proxy and has no admin token', async (t) => {
  t.hasStrict(readSettings({}), { host: '127.0.0.1', port: 7070, lease: { ttlSeconds: 120, heartbeatSeconds: 30 } });
  t.same([readSettings({}).trustedProxies, readSettings({}).adminToken], [[], undefined]);
});

t.test('the heartbeat defaults to a quarter of the TTL, and must stay strictly below half', async (t) => {
  const heartbeat = (ttl, asked = '') => readSettings({ [TTL]: ttl, [HEARTBEAT]: asked }).lease.heartbeatSeconds;
  t.same([heartbeat('60'), heartbeat('600')], [15, 30]);
  t.same([heartbeat('60', '5'), heartbeat('60', '29'), heartbeat('61', '30')], [5, 29, 30]);
  for (const asked of ['4', '30']) t.throws(() => heartbeat('60', asked), new RegExp(`^${HEARTBEAT} .* 5 to 29`));
});

t.test('what a settings file leaves around a value is ignored', async (t) => {
  const settings = readSettings({
    PORT: ' 8080\r',
    DATABASE_URL: '',
    LEASEHOLD_PUBLIC_URL: 'https://example.com/',
    LEASEHOLD_TRUST_PROXY: '192.0.2.0/24, 2001:db8::1,',
  });
  t.hasStrict(settings, { port: 8080, databaseUrl: undefined, publicUrl: 'https://example.com' });
  t.same(settings.trustedProxies, ['192.0.2.0/24', '2001:db8::1']);
});

t.test('a bad value is refused by name, and a secret is never echoed', async (t) => {
  for (const [name, values] of Object.entries({
    [TTL]: ['59', '601', '120s', '1e2', '120.5', '-120'],
    PORT: ['65536', 'http'],
    DATABASE_URL: ['mysql://user:hunter22@example.com/db', 'hunter22'],
    REDIS_URL: ['example.com:6379'],
    LEASEHOLD_PUBLIC_URL: ['example.com', 'https://example.com/path'],
    LEASEHOLD_ADMIN_TOKEN: ['hunter22'.padEnd(31, 'x')],
    LEASEHOLD_TRUST_PROXY: ['true', '192.0.2.0/33', '192.0.2.0/0'],
  })) {
    for (const value of values) {
      t.throws(
        () => readSettings({ [name]: value }),
        new RegExp(`^${name} must be (?!.*hunter22)`),
        `${name}=${value}`,
      );
    }
  }
});
