/** An event says that a feed was fetched. This is its wire format, which the server and a gateway share. */
import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import type { FastifyRequest } from 'fastify';
import { isObject, parseObject } from '../basics/json.ts';
import { invalid, isRefusal, type Outcome } from '../basics/refusals.ts';
import { CLIENT_TYPES, type ClientType, isClientType } from './feed.ts';

export const EVENT_HEADER = 'x-subscription-event';
export const MAX_BATCH_EVENTS = 100;
export const MAX_BATCH_BYTES: number = 256 * 1024;
export const MAX_USER_AGENT_CHARACTERS = 2048;
const MAX_AHEAD_MS = 5 * 60_000;

export interface FetchEvent {
  readonly eventId: string;
  readonly keyHash: string;
  readonly client: ClientType;
  readonly clientIp: string;
  readonly userAgent: string;
  readonly occurredAt: number;
}

const matching = (pattern: RegExp) => (value: unknown) => typeof value === 'string' && pattern.test(value);

const FIELDS: Record<keyof FetchEvent, [accepts: (value: unknown, nowMs: number) => boolean, allowed: string]> = {
  eventId: [matching(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/), 'a UUID in lower case'],
  keyHash: [matching(/^[0-9a-f]{64}$/), 'a SHA-256 in lower-case hex'],
  client: [isClientType, `one of ${CLIENT_TYPES.join(', ')}`],
  clientIp: [
    (value) => typeof value === 'string' && isIP(value) !== 0 && !value.includes('%'),
    'an IPv4 or IPv6 address with no zone',
  ],
  userAgent: [
    matching(new RegExp(`^.{0,${MAX_USER_AGENT_CHARACTERS}}$`, 'su')),
    `text of at most ${MAX_USER_AGENT_CHARACTERS} characters`,
  ],
  occurredAt: [
    (value, nowMs) => Number.isInteger(value) && Number(value) <= nowMs + MAX_AHEAD_MS,
    'whole epoch milliseconds, at most 5 minutes ahead',
  ],
};
const RULES = Object.entries(FIELDS);

function checkEvent(value: unknown, place: string, nowMs: number): Outcome<FetchEvent> {
  if (!isObject(value)) return invalid(`${place} must be an object`);
  for (const [name, [accepts, allowed]] of RULES) {
    if (!accepts(value[name], nowMs)) return invalid(`${place}.${name} must be ${allowed}`);
  }
  const unknown = Object.keys(value).find((name) => !Object.hasOwn(FIELDS, name));
  if (unknown !== undefined) return invalid(`${place}.${unknown.slice(0, 40)} is not a known field`);
  // Every field has just been checked.
  return value as unknown as FetchEvent;
}

export function parseEvent(json: Buffer, nowMs: number): Outcome<FetchEvent> {
  return checkEvent(parseObject(json), 'event', nowMs);
}

export function parseBatch(json: Buffer, nowMs: number): Outcome<FetchEvent[]> {
  const events = parseObject(json)?.events;
  if (!Array.isArray(events)) return invalid('The body must be JSON of the form {"events":[…]}');
  if (events.length > MAX_BATCH_EVENTS) return invalid(`events must not have more than ${MAX_BATCH_EVENTS} items`);
  const checked = events.map((event, index) => checkEvent(event, `events.${index}`, nowMs));
  return checked.find(isRefusal) ?? checked.filter((event): event is FetchEvent => !isRefusal(event));
}

/** A version 7 UUID (RFC 9562, 5.7). It begins with the time, so new receipts gather at one end of their index. */
function newEventId(nowMs: number): string {
  const time = nowMs.toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** A trusted proxy may forward something that is no address. The nearest hop that has one then stands in. */
function sourceAddress(request: FastifyRequest): string {
  const address = (request.ips ?? [request.ip]).findLast((hop) => isIP(hop) !== 0) ?? '::';
  return address.replace(/^::ffff:(?=\d+\.)|%.*/gi, '');
}

/** The event for a request that this process received itself. */
export function observeFetch(request: FastifyRequest, client: ClientType, keyHash: string, nowMs: number): FetchEvent {
  // Node gives a header's bytes as Latin-1.
  const userAgent = Buffer.from(request.headers['user-agent'] ?? '', 'latin1').toString();
  return {
    eventId: newEventId(nowMs),
    keyHash,
    client,
    clientIp: sourceAddress(request),
    userAgent: [...userAgent].slice(0, MAX_USER_AGENT_CHARACTERS).join(''),
    occurredAt: nowMs,
  };
}
