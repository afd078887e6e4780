import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { FairSlots } from '../basics/fair-slots.ts';
import { Quota } from '../basics/quota.ts';
import { Overloaded } from '../basics/refusals.ts';
import { refuseInTurn } from './throttle.ts';

declare module 'fastify' {
  interface FastifyInstance {
    readonly bodies: BodyBudget;
  }
}

export const BODY_BUDGET_BYTES: number = 128 * 1024 * 1024;
/** Bodies up to this size are outside the budget, so that slow uploads cannot shut everyday calls out. */
const SMALL_BODY_BYTES = 4096;
const DISCARDED_BYTES_PER_MS = 64 * 1024;
const NO_ROOM = new Overloaded('There is no room for the body');

/** A body in chunks may grow to any size. */
export function declaredBytes({ headers }: FastifyRequest): number {
  return headers['transfer-encoding'] === undefined ? Number(headers['content-length'] ?? 0) : Number.POSITIVE_INFINITY;
}

export function hasLargeBody(request: FastifyRequest): boolean {
  return declaredBytes(request) > SMALL_BODY_BYTES;
}

/** A body past the route's limit is never kept. */
const bytesOf = (request: FastifyRequest): number => Math.min(declaredBytes(request), request.routeOptions.bodyLimit);

/** The bytes that the large bodies of unanswered requests may take up together. */
export class BodyBudget {
  readonly #bytes = new Quota(BODY_BUDGET_BYTES);
  readonly #discards = new FairSlots({ slots: 1, maxWaiting: 1024, maxWaitMs: 2000 });
  readonly #endings = new WeakMap<Socket, Set<() => void>>();

  /** Holds room for the body until the response or its connection is over, and calls `next`, with an error if there is none. */
  admit(caller: string, reply: FastifyReply, next: (error?: Error) => void): void {
    const { request } = reply;
    if (request.raw.socket.destroyed) return;
    const bytes = bytesOf(request);
    if (this.#bytes.take(caller, bytes)) {
      this.#whenOver(reply, () => this.#bytes.give(caller, bytes));
      next();
    } else {
      refuseInTurn(() => next(NO_ROOM));
    }
  }

  /** Once a refusal is sent, Node reads the body to discard it. So that this leaves time for others, refusals are spaced. */
  refuse(caller: string, { request }: FastifyReply, send: () => void): void {
    const sendAndPause = (): Promise<void> => {
      send();
      return sleep(bytesOf(request) / DISCARDED_BYTES_PER_MS);
    };
    this.#discards.run(caller, sendAndPause).catch(send);
  }

  /** A response that is pipelined behind another hears nothing when the connection closes, so this listens to both. */
  #whenOver({ raw: response, request }: FastifyReply, action: () => void): void {
    const endings = this.#endingsOf(request.raw.socket);
    const end = (): void => {
      if (endings.delete(end)) action();
    };
    endings.add(end);
    response.once('close', end);
  }

  #endingsOf(socket: Socket): Set<() => void> {
    const known = this.#endings.get(socket);
    if (known) return known;
    const endings = new Set<() => void>();
    this.#endings.set(socket, endings);
    socket.once('close', () => {
      for (const end of endings) end();
    });
    return endings;
  }
}
