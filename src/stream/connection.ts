/**
 * One stream: it reads frames, serves each as a call of its own, and answers every call once, in any order.
 *
 * The promise: whatever its peer sends or fails to read, a stream holds a bounded amount of memory, and once the peer
 * has gone or fallen silent its waits end.
 */
import type { Socket } from 'node:net';
import type { Logger } from 'pino';
import type { RawData, WebSocket } from 'ws';
import { invalid, isRefusal, type Outcome, type Refusal, type RefusalCode, refuse } from '../basics/refusals.ts';
import type { CallServices } from '../http/call.ts';
import { overloaded, refusalForTransientFault } from '../http/envelope.ts';
import { CANCELLED } from '../http/operation.ts';
import type { Traffic } from '../http/traffic.ts';
import { type Peer, StreamCall } from './call.ts';
import { type CallFrame, type FrameId, readFrame, refusalFrame, successFrame } from './frames.ts';
import { resumeInTurn } from './resumptions.ts';
import type { StreamRoute } from './routes.ts';

export const MAX_CALLS_IN_FLIGHT = 1024;
export const MAX_BYTES_IN_FLIGHT: number = 2 * 1024 * 1024;
/** With more than this unread by the peer, its frames are not read either. */
const MAX_UNREAD_BYTES = 256 * 1024;
/** So that one peer's frames cannot fill a turn of the event loop. The read that passes this is still served whole. */
const FRAMES_PER_TURN = 256;
const USUAL_FRAME_BYTES = 512;
/** Longer than the usual time between heartbeats, and shorter than the minute after which proxies close a silent socket. */
const PING_AFTER_SECONDS = 35;
export const DEAD_AFTER_SECONDS = 50;
const EARLY_REFUSALS: readonly RefusalCode[] = ['overloaded', 'invalid_token', 'invalid_request', 'not_found'];
const GOING_AWAY = 1001;
const CLOSE_HANDSHAKE_MS = 1000;

const UNKNOWN_PATH = refuse('not_found', {
  detail: 'A stream serves the calls under /auth/leases, /locks and /fence.',
});

/** A long frame counts as several. */
const framesIn = (bytes: number): number => Math.ceil(bytes / USUAL_FRAME_BYTES) || 1;

/** What all the streams of a server share. */
export interface StreamServices extends CallServices {
  readonly routes: ReadonlyMap<string, StreamRoute>;
  readonly traffic: Traffic;
  readonly log: Logger;
}

export class Connection {
  readonly #services: StreamServices;
  readonly #webSocket: WebSocket;
  readonly #socket: Socket;
  readonly #peer: Peer;
  readonly #calls = new Map<FrameId, StreamCall>();
  #bytesInFlight = 0;
  #framesSincePause = 0;
  /** Frames that were refused before any decision. */
  #refusedEarlySincePause = 0;
  #bytesHeard = 0;
  #silentSeconds = 0;

  constructor(services: StreamServices, webSocket: WebSocket, socket: Socket, peer: Peer) {
    this.#services = services;
    this.#webSocket = webSocket;
    this.#socket = socket;
    this.#peer = peer;
  }

  receive(data: RawData): void {
    const text = data.toString();
    const frame = readFrame(text);
    if ('cancel' in frame) {
      this.#calls.get(frame.id)?.abort(CANCELLED);
    } else {
      const refusal = 'refusal' in frame ? frame.refusal : this.#start(frame, text.length);
      if (refusal) this.#refuse(frame.id, refusal, text.length);
    }
    this.#framesSincePause += framesIn(text.length);
    if (this.#framesSincePause >= FRAMES_PER_TURN && !this.#webSocket.isPaused) this.#pause();
  }

  /** Call it every few `seconds`. It counts calls, not time, so that a process that was frozen blames no peer. */
  checkPeer(seconds: number): void {
    const { bytesRead } = this.#socket;
    this.#silentSeconds = bytesRead === this.#bytesHeard ? this.#silentSeconds + seconds : 0;
    this.#bytesHeard = bytesRead;
    if (this.#silentSeconds >= DEAD_AFTER_SECONDS) this.#webSocket.terminate();
    else if (this.#silentSeconds >= PING_AFTER_SECONDS) this.#webSocket.ping();
  }

  /** For when the peer has gone or the server stops. A stream closes once a stopping server has answered its calls. */
  endWaits(): void {
    for (const call of this.#calls.values()) call.abort('ended');
    this.#closeIfDone();
  }

  #start(frame: CallFrame, bytes: number): Refusal | undefined {
    const services = this.#services;
    const route = services.routes.get(frame.path);
    services.traffic.countRequest(route?.url ?? 'unknown');
    if (!route) return UNKNOWN_PATH;
    if (this.#calls.has(frame.id)) return invalid('id belongs to a call that is still in flight');
    const isFull = this.#calls.size >= MAX_CALLS_IN_FLIGHT || this.#bytesInFlight + bytes > MAX_BYTES_IN_FLIGHT;
    if (isFull || services.stopping.aborted) return overloaded();
    const body = route.validate(frame.body);
    if (isRefusal(body)) return body;
    this.#serve(frame.id, new StreamCall(services, route, this.#peer, frame, body), bytes);
    return undefined;
  }

  #serve(id: FrameId, call: StreamCall, bytes: number): void {
    this.#calls.set(id, call);
    this.#bytesInFlight += bytes;
    const answer = (outcome: Outcome<unknown>): void => {
      this.#calls.delete(id);
      this.#bytesInFlight -= bytes;
      if (isRefusal(outcome)) this.#refuse(id, outcome, bytes);
      else this.#send(successFrame(id, call.access, outcome));
      this.#closeIfDone();
    };
    const fail = (err: unknown): void => {
      const { log } = this.#services;
      const refusal = refusalForTransientFault(err, log);
      if (!refusal) log.error({ err, route: call.url }, 'A request failed');
      answer(refusal ?? refuse('server_error'));
    };
    try {
      this.#services.shares.serve(call.access, call).then(answer, fail);
    } catch (error) {
      fail(error);
    }
  }

  #refuse(id: FrameId | null, refusal: Refusal, bytes: number): void {
    if (this.#webSocket.readyState !== this.#webSocket.OPEN) return;
    this.#services.traffic.countRefusal(refusal.error);
    if (EARLY_REFUSALS.includes(refusal.error)) this.#refusedEarlySincePause += framesIn(bytes);
    this.#send(refusalFrame(id, refusal));
  }

  /** The answers of one batch leave in one write. */
  #send(text: string): void {
    const socket = this.#socket;
    if (this.#calls.size > 0 && !socket.writableCorked) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    this.#webSocket.send(text);
  }

  #pause(): void {
    const readOn = (): void => {
      this.#framesSincePause = 0;
      this.#refusedEarlySincePause = 0;
      this.#webSocket.resume();
    };
    const resume = (): void =>
      resumeInTurn(this.#peer.tokenHash, this.#refusedEarlySincePause > FRAMES_PER_TURN / 4, readOn);
    this.#webSocket.pause();
    setImmediate(() =>
      this.#socket.writableLength > MAX_UNREAD_BYTES ? this.#socket.once('drain', resume) : resume(),
    );
  }

  #closeIfDone(): void {
    if (!this.#services.stopping.aborted || this.#calls.size > 0) return;
    this.#webSocket.close(GOING_AWAY, 'The server is stopping');
    setTimeout(() => this.#webSocket.terminate(), CLOSE_HANDSHAKE_MS).unref();
  }
}
