/** The load generator's WebSocket: a bare socket, like its HTTP and gRPC connections. */
import { corkForThisTick, openHttp, openWire, sharing, type Wire } from './wire.ts';

/** Calls Leasehold's API, by HTTP or over a stream. */
export interface Caller {
  /** Resolves to the envelope. `path` lies below /api/v1. */
  call<Answer>(path: string, token: string, body: object): Promise<Answer>;
  close(): void;
}

/** Opens a connection for a worker of a workload. */
export type Transport = (connection: number) => Promise<Caller>;

// RFC 6455, section 5.2.
const [FINAL, TEXT, PING, PONG, MASKED, LENGTH_FOLLOWS] = [0x80, 1, 9, 10, 0x80, 126];
const HEAD_BYTES = 8;

/** The mask is not zero, which would spare the server the work of unmasking. */
function frame(opcode: number, text: string): Buffer {
  const length = Buffer.byteLength(text);
  const head = length < LENGTH_FOLLOWS ? HEAD_BYTES - 2 : HEAD_BYTES;
  const bytes = Buffer.allocUnsafe(head + length);
  bytes[0] = FINAL | opcode;
  bytes[1] = MASKED | Math.min(length, LENGTH_FOLLOWS);
  bytes.writeUInt16BE(length, 2);
  bytes.fill(1, head - 4, head).write(text, head);
  for (let index = head; index < bytes.length; index++) bytes[index] = (bytes[index] as number) ^ 1;
  return bytes;
}

/** Any number of calls may be in flight. Those that are made together leave in one write. */
export async function openStream(port: number, openingToken: string): Promise<Caller> {
  const waiting = new Map<number, { resolve(answer: never): void; reject(error: Error): void }>();
  let isOpen = false;
  let lastId = 0;
  const wire: Wire<string> = await openWire(port, (bytes) => {
    if (!isOpen) {
      const end = bytes.indexOf('\r\n\r\n') + 4;
      isOpen = end >= 4;
      return isOpen ? [end, bytes.toString('latin1', 0, end)] : [0];
    }
    const head = bytes[1] === LENGTH_FOLLOWS ? 4 : 2;
    const end =
      bytes.length < head
        ? Number.POSITIVE_INFINITY
        : head + (head === 4 ? bytes.readUInt16BE(2) : (bytes[1] as number));
    if (bytes.length < end) return [0];
    if (bytes[0] === (FINAL | PING)) wire.write(frame(PONG, ''));
    if (bytes[0] === (FINAL | TEXT)) {
      const answer = JSON.parse(bytes.toString('utf8', head, end));
      waiting.get(answer.id)?.resolve(answer as never);
      waiting.delete(answer.id);
    }
    return [end];
  });
  const headers = `host: 127.0.0.1\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\nsec-websocket-key: ${'A'.repeat(22)}==`;
  const answer = await wire.exchange(
    `GET /api/v1/stream HTTP/1.1\r\n${headers}\r\nauthorization: Bearer ${openingToken}\r\n\r\n`,
  );
  if (!answer.startsWith('HTTP/1.1 101')) throw new Error(`The stream was refused: ${answer}`);
  const { socket } = wire;
  socket.on('close', () => {
    for (const { reject } of waiting.values()) reject(new Error('The server closed the stream'));
  });

  return {
    call: (path, token, body) =>
      new Promise((resolve, reject) => {
        if (waiting.size > 0) corkForThisTick(socket);
        waiting.set(++lastId, { resolve, reject });
        const call = { id: lastId, path, body, token: token === openingToken ? undefined : token };
        wire.write(frame(TEXT, JSON.stringify(call)));
      }),
    close() {
      waiting.clear();
      wire.close();
    },
  };
}

export function overHttp(port: number): Transport {
  return async () => {
    const { post, close } = await openHttp(port);
    return {
      call: (path, token, body) => post(`/api/v1${path}`, JSON.stringify(body), `authorization: Bearer ${token}\r\n`),
      close,
    };
  };
}

/** The workers share this many streams. By default each has its own. */
export function overStreams(port: number, token: string, sockets = Number.POSITIVE_INFINITY): Transport {
  return sharing(sockets, () => openStream(port, token));
}
