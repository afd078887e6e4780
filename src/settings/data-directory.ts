import { join, resolve } from 'node:path';
import envPaths from 'env-paths';

export function dataDirectory(env: NodeJS.ProcessEnv): string {
  if (env.LEASEHOLD_DATA_DIR) return resolve(env.LEASEHOLD_DATA_DIR);
  return process.getuid?.() === 0 ? '/var/lib/leasehold' : envPaths('leasehold', { suffix: '' }).data;
}

export function dataPaths(
  directory: string,
): Record<'cluster' | 'backups' | 'witnesses' | 'adminToken' | 'serverUrl', string> {
  return {
    cluster: join(directory, 'postgres'),
    backups: join(directory, 'backups'),
    witnesses: join(directory, 'witnesses'),
    adminToken: join(directory, 'admin-token'),
    serverUrl: join(directory, 'server-url'),
  };
}
