/**
 * One WebSocket, which notices a server that has gone and keeps the process alive only while it is busy.
 *
 * Its times are counted in ticks, so that a process that was blocked or asleep reads its socket before it gives up.
 */
import type { Socket } from 'node:net';
import type { WebSocket } from 'ws';

const TICK_MS = 1000;
/** How long it may hear nothing: while it opens, after a ping, after a frame, and when calls only wait. */
const SILENT_TICKS = { opening: 10, pinged: 4, asked: 2, waiting: 45 };
const IDLE_TICKS = 60;

export interface SocketListener {
  onMessage(text: string): void;
  /** An orderly close has no `cause`. `status` is that of an answer which refused the upgrade. */
  onClose(cause: unknown, status?: number): void;
}

export class StreamSocket {
  /** Resolves once it has opened or failed to. */
  readonly settled: Promise<void>;
  readonly #listener: SocketListener;
  readonly #ticker = setInterval(() => this.#tick(), TICK_MS).unref();
  #settle = (): void => {};
  #webSocket: WebSocket | undefined;
  #socket: Socket | undefined;
  #state: keyof typeof SILENT_TICKS | 'closed' = 'opening';
  #busy = false;
  #silentTicks = 0;
  #idleTicks = 0;

  constructor(url: URL, token: string, listener: SocketListener) {
    this.#listener = listener;
    this.settled = new Promise((resolve) => {
      this.#settle = resolve;
    });
    this.#connect(url, token).catch((error: unknown) => this.#close(error));
  }

  get isOpen(): boolean {
    return this.#state !== 'opening' && this.#state !== 'closed';
  }

  /** The server has said that it reads no more frames. */
  get isClosing(): boolean {
    return this.#webSocket !== undefined && this.#webSocket.readyState > this.#webSocket.OPEN;
  }

  setBusy(busy: boolean): void {
    if (busy === this.#busy) return;
    this.#busy = busy;
    this.#idleTicks = 0;
    if (busy) this.#socket?.ref();
    else this.#socket?.unref();
  }

  /** Frames that are sent together leave in one write. */
  send(text: string): void {
    const socket = this.#socket;
    if (socket && !socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    this.#webSocket?.send(text);
    if (this.#state === 'waiting') this.#enter('asked');
  }

  async #connect(url: URL, token: string): Promise<void> {
    // Loaded here, so that a program that makes no such call does not wait for it.
    const { WebSocket } = await import('ws');
    const webSocket = new WebSocket(url, {
      headers: { authorization: `Bearer ${token.trim()}` },
      perMessageDeflate: false,
      finishRequest: (request) =>
        request
          .once('socket', (socket) => {
            this.#socket = socket.unref();
          })
          .end(),
    });
    this.#webSocket = webSocket;
    webSocket
      // Some proxies allow the upgrade and then carry nothing, so it counts as open only once a ping is answered.
      .on('open', () => webSocket.ping())
      .on('pong', () => this.#hear())
      .on('ping', () => this.#hear())
      .on('message', (data) => this.#receive(data.toString()))
      .on('unexpected-response', (_, { statusCode }) => this.#close(new Error('The upgrade was refused'), statusCode))
      .on('error', (error) => this.#close(error))
      .on('close', () => this.#close(undefined));
  }

  #receive(text: string): void {
    try {
      this.#listener.onMessage(text);
      this.#hear();
    } catch (error) {
      this.#close(error);
    }
  }

  #hear(): void {
    if (this.#state === 'opening') this.#settle();
    if (this.#state !== 'closed') this.#enter('waiting');
  }

  #enter(state: keyof typeof SILENT_TICKS): void {
    this.#state = state;
    this.#silentTicks = 0;
  }

  #tick(): void {
    const state = this.#state;
    if (!this.#busy && ++this.#idleTicks >= IDLE_TICKS) this.#close(undefined);
    if (state === 'closed' || ++this.#silentTicks < SILENT_TICKS[state]) return;
    if (state === 'opening' || state === 'pinged') this.#close(new Error('The server is silent'));
    if (!this.isOpen) return;
    this.#webSocket?.ping();
    this.#enter('pinged');
  }

  #close(cause: unknown, status?: number): void {
    if (this.#state === 'closed') return;
    this.#state = 'closed';
    clearInterval(this.#ticker);
    this.#webSocket?.terminate();
    this.#listener.onClose(cause, status);
    this.#settle();
  }
}
