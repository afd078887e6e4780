/** Where a request comes from, for the limits that go by address. */
import type { FastifyRequest } from 'fastify';
import ipaddr from 'ipaddr.js';

const isLoopbackAddress = (address: string): boolean =>
  ipaddr.isValid(address) && ipaddr.process(address).range() === 'loopback';

/**
 * The address after trusted proxies. A proxy on this machine needs no setting, or all its users would share one limit.
 * Only the last entries of the header are its own word.
 */
export function sourceAddress({ ip, headers }: Pick<FastifyRequest, 'ip' | 'headers'>): string {
  const forwarded = headers['x-forwarded-for'];
  if (forwarded === undefined || !isLoopbackAddress(ip)) return ip;
  const hop = `${forwarded}`
    .split(',')
    .map((each) => each.trim())
    .findLast((each) => !isLoopbackAddress(each));
  return hop !== undefined && ipaddr.isValid(hop) ? hop : ip;
}

/** One household gets a whole IPv6 /64, so that counts as one address. */
export function networkOf(address: string): string {
  if (!ipaddr.isValid(address)) return 'unknown';
  const parsed = ipaddr.process(address);
  return parsed instanceof ipaddr.IPv6 ? parsed.parts.slice(0, 4).join(':') : parsed.toString();
}
