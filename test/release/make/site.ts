/** An installation of the release: `leasehold serve --no-workers` on its private cluster. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export async function openSite(t, release) {
  const dataDir = release.temporaryDirectory(t);
  const env = {
    LEASEHOLD_DATA_DIR: dataDir,
    LICENSE_LEASE_TTL_SECONDS: '600',
    SUBSCRIPTION_SYNC_SECRET: release.SECRET,
  };
  let server = await release.startServeProcess(t, env, ['--no-workers']);
  const { url } = server;
  const admin = release.reserver(release.apiAs(url, readFileSync(join(dataDir, 'admin-token'), 'utf8').trim()));
  const repeats = [];

  return {
    t,
    release,
    dataDir,
    env,
    url,
    admin,
    repeats,
    /** Posts with an `Idempotency-Key`, and notes the call and its answer. */
    async postOnce(api, path, body) {
      const key = `repeat-${repeats.length}`;
      const answer = await api.post(path, body, { headers: { 'idempotency-key': key } });
      repeats.push({ token: api.token, path, body, key, answer });
      return answer;
    },
    async cli(...args) {
      const { code, stdout, stderr } = await release.runCli(t, args, env);
      if (code !== 0) throw new Error(stderr);
      return stdout.trim();
    },
    async stop() {
      server.child.kill('SIGTERM');
      await server.exited;
    },
    async start() {
      server = await release.startServeProcess(t, { ...env, PORT: new URL(url).port }, ['--no-workers']);
    },
  };
}
