import type { AddressInfo } from 'node:net';
import type { FastifyInstance } from 'fastify';
import { httpUrl } from '../settings/settings.ts';

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Resolves to the URL at which this machine reaches it. `names` are the two settings that gave the address. */
export async function listen(http: FastifyInstance, { host, port }: Address, names: [string, string]): Promise<string> {
  await http.ready();
  await http.listen({ host, port }).catch((error) => {
    throw new Error(
      `Cannot listen on ${host}:${port} (${error.code}). Set ${names[0]} to an address of this machine, and ${names[1]} to a free port from 1 to 65535.`,
    );
  });
  // A server that listens on every address is reached on loopback.
  return httpUrl({ '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host, (http.server.address() as AddressInfo).port);
}
