import { isRefusal } from '../../basics/refusals.ts';
import { readGatewaySettings, readStateDirectory } from '../../subscriptions/gateway/settings.ts';
import { StateDirectory } from '../../subscriptions/gateway/state-directory.ts';
import { listEventFiles, readEventFile, uploadEvents } from '../../subscriptions/gateway/upload.ts';
import { Upstream } from '../../subscriptions/gateway/upstream.ts';
import { printable, table } from '../output.ts';
import { stopRequested } from '../signals.ts';

export async function runGateway(): Promise<void> {
  const settings = readGatewaySettings(process.env);
  const stopped = stopRequested();
  const [{ startGateway }, { createLog }] = await Promise.all([
    import('../../subscriptions/gateway/gateway.ts'),
    import('../../runtime/log.ts'),
  ]);
  const gateway = await startGateway(settings, createLog());
  console.log(`The gateway is serving on ${gateway.url}
  Main server: ${settings.upstreamUrl}
  State:       ${settings.stateDirectory}
  Health:      ${gateway.url}/healthz`);
  await stopped;
  await gateway.stop();
}

async function findSetAside(): Promise<{ directory: string; files: string[] }> {
  const root = readStateDirectory(process.env);
  const directory = new StateDirectory(root).setAside;
  const files = await listEventFiles(directory).catch((error) => {
    throw new Error(`No gateway's state can be read in ${root} (${error.code}). Set LEASEHOLD_GATEWAY_DIR.`);
  });
  return { directory, files };
}

export async function showSetAside(): Promise<void> {
  const { directory, files } = await findSetAside();
  const rows: Record<string, unknown>[] = [];
  for (const file of files) {
    const event = await readEventFile(directory, file);
    const fields = isRefusal(event) ? undefined : event;
    rows.push({ file, client: fields?.client, client_ip: fields?.clientIp, key_hash: fields?.keyHash });
  }
  console.log(table(rows, ['file', 'client', 'client_ip', 'key_hash']));
}

export async function resendSetAside(): Promise<void> {
  const upstream = new Upstream(readGatewaySettings(process.env));
  const { directory, files } = await findSetAside();
  let rejected = 0;
  for await (const { file, rejection } of uploadEvents(upstream, directory, files)) {
    if (!rejection) continue;
    console.error(printable(`${file}: ${rejection}`));
    rejected++;
  }
  console.log(`${files.length - rejected} acknowledged, ${rejected} still set aside in ${directory}`);
  if (rejected > 0) process.exitCode = 1;
}
