/**
 * The load generator's HTTP/1.1 and gRPC connections. The generator shares its cores with the servers, so both
 * are bare sockets that write a request in one piece and parse no more than it takes to find the answer.
 */
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';

export interface Wire<Answer> {
  readonly socket: Socket;
  exchange(request: string | Buffer): Promise<Answer>;
  write(bytes: Buffer): void;
  close(): void;
}

// Every read lands here, past the machinery of streams. What is kept beyond a read must be copied out of it.
const buffer = Buffer.allocUnsafe(64 * 1024);

/** `parse` is given the bytes that have arrived, and returns how many it used and the answer if that is whole. */
export async function openWire<Answer>(
  port: number,
  parse: (bytes: Buffer) => [used: number, answer?: Answer],
): Promise<Wire<Answer>> {
  let waiting: { resolve(answer: Answer): void; reject(error: Error): void } | undefined;
  let leftOver: Buffer | undefined;
  function callback(length: number): boolean {
    let unread = leftOver ? Buffer.concat([leftOver, buffer.subarray(0, length)]) : buffer.subarray(0, length);
    while (unread.length > 0) {
      const [used, answer] = parse(unread);
      if (used === 0) break;
      unread = unread.subarray(used);
      if (answer !== undefined) waiting?.resolve(answer);
    }
    leftOver = unread.length > 0 ? Buffer.from(unread) : undefined;
    return true;
  }
  const socket = connect({ port, host: '127.0.0.1', noDelay: true, onread: { buffer, callback } });
  await once(socket, 'connect');
  socket.on('error', (error) => waiting?.reject(error));
  socket.on('close', () => waiting?.reject(new Error('The server closed the connection')));
  return {
    socket,
    exchange: (request) =>
      new Promise((resolve, reject) => {
        waiting = { resolve, reject };
        socket.write(request);
      }),
    write: (bytes) => socket.write(bytes),
    close: () => socket.destroy(),
  };
}

export function corkForThisTick(socket: Socket): void {
  if (socket.writableCorked) return;
  socket.cork();
  process.nextTick(() => socket.uncork());
}

/** Gives each worker one of this many connections. The first worker to close one closes it for all. */
export function sharing<Connection extends { close(): void }>(
  sockets: number,
  connect: () => Promise<Connection>,
): (worker: number) => Promise<Connection> {
  const open = new Map<number, Promise<Connection>>();
  return async (worker) => {
    const index = worker % sockets;
    const opening = open.get(index) ?? connect();
    open.set(index, opening);
    const connection = await opening;
    return { ...connection, close: () => open.delete(index) && connection.close() };
  };
}

export interface HttpConnection {
  /** Resolves to the answer's JSON. Each of `headers` ends in CRLF. One request at a time. */
  post<Answer>(path: string, content: string, headers?: string, type?: string): Promise<Answer>;
  /** The same with any method, and for a body too large to copy. */
  send<Answer>(method: string, path: string, token: string, json: string | Buffer): Promise<Answer>;
  close(): void;
}

export async function openHttp(port: number): Promise<HttpConnection> {
  const wire = await openWire<string>(port, (bytes) => {
    const bodyStart = bytes.indexOf('\r\n\r\n') + 4;
    if (bodyStart < 4) return [0];
    const length = /content-length: (\d+)/i.exec(bytes.toString('latin1', 0, bodyStart))?.[1];
    if (length === undefined) throw new Error(`An answer with no length: ${bytes}`);
    const end = bodyStart + Number(length);
    return bytes.length < end ? [0] : [end, bytes.toString('utf8', bodyStart, end)];
  });
  return {
    post: async (path, content, headers = '', type = 'application/json') =>
      JSON.parse(
        await wire.exchange(
          `POST ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: ${type}\r\n${headers}content-length: ${Buffer.byteLength(content)}\r\n\r\n${content}`,
        ),
      ),
    async send(method, path, token, json) {
      const head = `${method} ${path} HTTP/1.1\r\nhost: 127.0.0.1\r\ncontent-type: application/json\r\nauthorization: Bearer ${token}\r\ncontent-length: ${Buffer.byteLength(json)}\r\n\r\n`;
      if (typeof json === 'string') return JSON.parse(await wire.exchange(head + json));
      wire.write(Buffer.from(head));
      return JSON.parse(await wire.exchange(json));
    },
    close: wire.close,
  };
}

// RFC 9113, sections 4.1 and 6.
const [DATA, HEADERS, SETTINGS, PING, WINDOW_UPDATE] = [0, 1, 4, 6, 8];
const [END_STREAM, ACK, END_HEADERS] = [1, 1, 4];
const FRAME_HEAD_BYTES = 9;
const MESSAGE_HEAD_BYTES = 5;
const EMPTY = Buffer.alloc(0);

function frame(type: number, flags: number, stream: number, payload: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(FRAME_HEAD_BYTES + payload.length);
  bytes.writeUInt32BE(payload.length * 256 + type);
  bytes.writeUInt8(flags, 4);
  bytes.writeUInt32BE(stream, 5);
  payload.copy(bytes, FRAME_HEAD_BYTES);
  return bytes;
}

/** RFC 7541: `:method POST` and `:scheme http` by index, then literals under the indexed names. */
function headerBlock(method: string): Buffer {
  const literal = (name: number[], value: string): number[] => [...name, value.length, ...Buffer.from(value)];
  return Buffer.from([
    0x83,
    0x86,
    ...literal([4], method),
    ...literal([1], 'etcd'),
    ...literal([15, 16], 'application/grpc'),
  ]);
}

export interface GrpcConnection {
  /** Resolves to the answer's message, which is empty after an error. Calls that are made together leave in one write. */
  call(method: string, message: Buffer): Promise<Buffer>;
  close(): void;
}

export async function openGrpc(port: number): Promise<GrpcConnection> {
  const headerBlocks = new Map<string, Buffer>();
  const calls = new Map<number, { answer: Buffer; resolve(answer: Buffer): void }>();
  let lastStream = -1;
  const wire = await openWire<never>(port, (bytes) => {
    const end = bytes.length < FRAME_HEAD_BYTES ? Number.POSITIVE_INFINITY : FRAME_HEAD_BYTES + bytes.readUIntBE(0, 3);
    if (bytes.length < end) return [0];
    const [type, flags, stream] = [bytes.readUInt8(3), bytes.readUInt8(4), bytes.readUInt32BE(5)];
    const call = calls.get(stream);
    if (call && type === DATA) call.answer = Buffer.from(bytes.subarray(FRAME_HEAD_BYTES + MESSAGE_HEAD_BYTES, end));
    if (call && type === HEADERS && flags & END_STREAM && calls.delete(stream)) call.resolve(call.answer);
    if (type === PING && !(flags & ACK)) wire.write(frame(PING, ACK, 0, bytes.subarray(FRAME_HEAD_BYTES, end)));
    if (type === SETTINGS && !(flags & ACK)) wire.write(frame(SETTINGS, ACK, 0, EMPTY));
    return [end];
  });
  const { socket } = wire;
  socket.on('close', () => {
    for (const { resolve } of calls.values()) resolve(EMPTY);
  });
  const preface = Buffer.from('PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n');
  const oneGibibyte = Buffer.from([0x40, 0, 0, 0]);
  wire.write(Buffer.concat([preface, frame(SETTINGS, 0, 0, EMPTY), frame(WINDOW_UPDATE, 0, 0, oneGibibyte)]));

  return {
    call: (method, message) =>
      new Promise((resolve) => {
        const block = headerBlocks.get(method) ?? headerBlock(method);
        headerBlocks.set(method, block);
        if (calls.size > 0) corkForThisTick(socket);
        lastStream += 2;
        calls.set(lastStream, { answer: EMPTY, resolve });
        const data = Buffer.concat([Buffer.from([0, 0, 0, message.length >> 8, message.length & 255]), message]);
        wire.write(
          Buffer.concat([frame(HEADERS, END_HEADERS, lastStream, block), frame(DATA, END_STREAM, lastStream, data)]),
        );
      }),
    close: wire.close,
  };
}
