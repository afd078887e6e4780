import type { ServerResponse } from 'node:http';
import type { Socket } from 'node:net';

/** The bytes that the bodies of unanswered requests may take up together. */
export class BodyBudget {
  readonly #held = new WeakMap<Socket, { bytes: number }>();
  #freeBytes: number;

  constructor(bytes: number) {
    this.#freeBytes = bytes;
  }

  /** Holds `bytes` until the response or its connection is over. False when there is no room. */
  reserve(response: ServerResponse, bytes: number): boolean {
    if (bytes > this.#freeBytes) return false;
    const held = this.#heldBy(response.req.socket);
    held.bytes += bytes;
    this.#freeBytes -= bytes;
    response.once('close', () => this.#release(held, Math.min(bytes, held.bytes)));
    return true;
  }

  /** A response that is pipelined behind another hears nothing when the connection closes. */
  #heldBy(socket: Socket): { bytes: number } {
    const known = this.#held.get(socket);
    if (known) return known;
    const held = { bytes: 0 };
    this.#held.set(socket, held);
    socket.once('close', () => this.#release(held, held.bytes));
    return held;
  }

  #release(held: { bytes: number }, bytes: number): void {
    held.bytes -= bytes;
    this.#freeBytes += bytes;
  }
}
