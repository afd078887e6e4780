import { BearerCall, type CallServices } from '../http/call.ts';
import type { Call } from '../http/operation.ts';
import type { CallFrame } from './frames.ts';
import type { StreamRoute } from './routes.ts';

/** Who opened a stream. */
export interface Peer {
  readonly token: string;
  readonly tokenHash: string;
  readonly address: string;
}

const NO_PARAMS = {};

/** A call that came as a frame. */
export class StreamCall extends BearerCall implements Call {
  readonly params: object = NO_PARAMS;
  readonly query: undefined;
  readonly streamed = true;
  readonly body: unknown;
  readonly idempotencyKey: string | undefined;
  readonly address: string;
  readonly url: string;
  #ended: AbortController | undefined;

  constructor(services: CallServices, route: StreamRoute, peer: Peer, frame: CallFrame, validBody: unknown) {
    super(services, route.operation, frame.token ?? peer.token, frame.token === undefined ? peer.tokenHash : undefined);
    this.body = validBody;
    this.idempotencyKey = frame.idempotency_key;
    this.address = peer.address;
    this.url = route.url;
  }

  /** No streamed operation takes a number that parsing would round. */
  get bodyText(): string {
    return JSON.stringify(this.body);
  }

  hasEnded(): boolean {
    return this.#ended?.signal.aborted ?? false;
  }

  signal(): AbortSignal {
    this.#ended ??= new AbortController();
    return this.#ended.signal;
  }

  /** Ends its wait, if it has one. */
  abort(reason: string): void {
    this.#ended ??= new AbortController();
    this.#ended.abort(reason);
  }
}
