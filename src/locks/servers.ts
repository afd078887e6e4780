/**
 * How the servers share a lock that several have waiters for. Each keeps its own queue in memory, and lists itself in the
 * lock's row with the ticket of its first waiter. The lowest ticket is next.
 *
 * The promise: no listed waiter starves, since everyone who comes later gets a higher ticket.
 */
export interface WaitingServer {
  readonly id: string;
  readonly ticket: number;
  /** The entry lapses then, so a server that has died keeps the others waiting no longer. */
  readonly until: number;
}

/** Several of a queue's rechecks, each of which may list its server again. */
const LISTED_MS = 4000;

/** The other servers that are waiting, the next one first. An entry from before the clock went back has lapsed too. */
export function otherServers(waiting: readonly WaitingServer[], ownId: string, now: number): WaitingServer[] {
  return waiting
    .filter(({ id, until }) => id !== ownId && now < until && until <= now + LISTED_MS)
    .sort((a, b) => a.ticket - b.ticket);
}

/** The time of arrival, unless the clock has stood still or gone back. */
export function newTicket(waiting: readonly WaitingServer[], now: number): number {
  return Math.max(now, ...waiting.map(({ ticket }) => ticket + 1));
}

/** The list with this server's first ticket, or without the server if it has none. It is the same array if that will do. */
export function listed(
  waiting: readonly WaitingServer[],
  ownId: string,
  ticket: number | undefined,
  now: number,
): readonly WaitingServer[] {
  const own = waiting.find(({ id }) => id === ownId);
  const isFresh = !own || Math.abs(now + LISTED_MS - own.until) < LISTED_MS / 2;
  if (own?.ticket === ticket && isFresh) return waiting;
  const others = otherServers(waiting, ownId, now);
  return ticket === undefined ? others : [...others, { id: ownId, ticket, until: now + LISTED_MS }];
}
