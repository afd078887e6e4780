/**
 * The system under test: PostgreSQL with a standby, Redis, two servers behind a balancer, two workers and a gateway.
 * Each is the real program in a process of its own.
 */
import { join } from 'node:path';
import { findProgram, installAdvice } from '../../../src/basics/programs.ts';
import { apiAs } from '../../support/api.ts';
import { CLI } from '../../support/cli.ts';
import { startPostgres, urlThrough } from './postgres.ts';
import { Program } from './program.ts';
import { startProxy } from './proxy.ts';

const ADMIN_TOKEN = 'an-admin-token-for-the-fault-run-0123';
export const SYNC_SECRET = 'a-sync-secret-for-the-fault-run-01234';
export const TTL_SECONDS = 60;
const SERVING = /serving on http:\/\/127\.0\.0\.1:(\d+)/;

/** Nothing while the program is down, since its old port may by then be anyone's. */
export const addressOf = ({ ready }) => ready && { host: '127.0.0.1', port: Number(ready[1]) };
export const urlOf = ({ port }) => `http://127.0.0.1:${port}`;

export async function startRig(scope, directory, onSurprise) {
  const program = (name, command, options) =>
    new Program(scope, { name, command, logPath: join(directory, `${name}.log`), onSurprise, ...options });

  const redisProgram = findProgram('redis');
  if (!redisProgram) throw new Error(`Redis is not installed. ${installAdvice('redis')}`);
  const path = join(directory, 'redis.socket');
  const redis = program(
    'redis',
    [redisProgram, '--port', '0', '--unixsocket', path, '--save', '', '--dir', directory],
    {
      ready: /ready to accept connections/i,
    },
  );
  await redis.start();
  const redisProxy = await startProxy(scope, () => ({ path }));
  const postgres = await startPostgres(scope, directory);

  let turn = 0;
  const balancer = await startProxy(scope, () => {
    const up = servers.map(addressOf).filter(Boolean);
    return up[turn++ % up.length];
  });
  const url = urlOf(balancer);
  const env = {
    HOME: directory,
    PORT: '0',
    DATABASE_URL: urlThrough(postgres.proxy),
    REDIS_URL: `redis://127.0.0.1:${redisProxy.port}`,
    LEASEHOLD_DATA_DIR: join(directory, 'data'),
    LEASEHOLD_PUBLIC_URL: url,
    LEASEHOLD_ADMIN_TOKEN: ADMIN_TOKEN,
    LEASEHOLD_FAILOVER: 'lossless',
    LEASEHOLD_GATEWAY_UPSTREAM: url,
    LEASEHOLD_GATEWAY_TIMEOUT_MS: '1000',
    LICENSE_LEASE_TTL_SECONDS: `${TTL_SECONDS}`,
    SUBSCRIPTION_SYNC_SECRET: SYNC_SECRET,
  };
  const leasehold = (name, args, ready?) => program(name, [process.execPath, CLI, ...args], { env, ready });
  const servers = [1, 2].map((n) => leasehold(`server-${n}`, ['serve', '--no-workers'], SERVING));
  const workers = [1, 2].map((n) => leasehold(`worker-${n}`, ['work'], /is working for/));
  const gateway = leasehold('gateway', ['gateway'], SERVING);

  if (await leasehold('migrate', ['migrate', '--apply']).launch()) throw new Error('The migration failed');
  await Promise.all([...servers, ...workers].map((each) => each.start()));

  function forgetLosslessFailover() {
    delete env.LEASEHOLD_FAILOVER;
    return Promise.all([...servers, ...workers].map((each) => each.kill().then(() => each.start())));
  }
  const admin = apiAs(url, ADMIN_TOKEN);
  return { directory, program, postgres, redis, servers, workers, gateway, url, admin, forgetLosslessFailover };
}
