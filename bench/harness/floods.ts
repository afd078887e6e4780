/** The floods. Each calls again as soon as it is answered. */
import { randomUUID } from 'node:crypto';
import type { Run } from '../../src/client/index.ts';
import { seat } from './seats.ts';
import { overHttp, overStreams, type Transport } from './stream.ts';
import { openHttp } from './wire.ts';

const STREAMS = 64;

export interface Answer {
  readonly data?: Run;
  readonly error?: string;
}

/** One call at a time, again and again. */
export interface Repeater {
  call(): Promise<Answer>;
  close(): void;
}

export interface Flood {
  readonly name: string;
  /** How many calls it keeps in flight. Over HTTP each has a connection. */
  readonly inFlight: number;
  /** The refusal that its calls deserve, if any. */
  readonly refusal?: string;
  open(index: number): Promise<Repeater>;
}

/** What the floods have to work with. */
export interface Stage {
  /** From this seat on, each is held and belongs to a flood. */
  readonly firstSeat: number;
  readonly crowd: number;
  readonly memberToken: string;
  /** Another member holds it. */
  readonly heldKey: string;
  /** The member's own. It does not end. */
  readonly jobId: string;
}

/** Acquires the keys and releases them, by turns. */
export async function keyCycle(port: number, token: string, keys: string[]): Promise<Repeater> {
  const http = await overHttp(port)(0);
  let predecessor: string | undefined;
  async function call(): Promise<Answer> {
    const requests = [{ op: predecessor ? 'release' : 'acquire', keys }];
    const answer = await http.call<Answer>('/runs', token, { requests, predecessor });
    if (answer.data) predecessor = predecessor ? undefined : answer.data.run_id;
    return answer;
  }
  return { call, close: http.close };
}

export function floods(port: number, { firstSeat, crowd, memberToken, heldKey, jobId }: Stage): Flood[] {
  const sending = (method: string, path: string, token: string, body: string | Buffer) => async () => {
    const { send, close } = await openHttp(port);
    return { call: () => send<Answer>(method, `/api/v1${path}`, token, body), close };
  };
  /** Each call is for its own seat, with the fields that `change` gives. */
  const onSeats =
    (transport: Transport, path: string, change: () => object = () => ({})): Flood['open'] =>
    async (index) => {
      const caller = await transport(index);
      function call(): Promise<Answer> {
        const { token, ...body } = { generation: 1, ...seat(firstSeat + (index % crowd)), ...change() };
        return caller.call(path, token, body);
      }
      return { call, close: caller.close };
    };
  const http = overHttp(port);
  const streams = overStreams(port, seat(firstSeat).token, STREAMS);
  const [heartbeat, acquire] = ['/auth/leases/heartbeat', '/auth/leases/acquire'];
  const oneSeat = (): object => seat(firstSeat);
  const forged = (): object => ({ token: randomUUID() });
  const rival = (): object => ({ instance_id: randomUUID() });
  const padding = '.'.repeat(60_000);
  const padded = (): object => ({ ...forged(), padding });
  const large = Buffer.from(JSON.stringify({ requests: Array(750_000).fill(0) }));
  const manyKeys = (index: number): string[] => Array.from({ length: 1000 }, (_, n) => `lab/flood/${index}/${n}`);
  const flood = (name: string, inFlight: number, open: Flood['open'], refusal?: string): Flood => ({
    name,
    inFlight,
    open,
    refusal,
  });

  return [
    flood('A refused key, one token', 200, () => keyCycle(port, memberToken, [heldKey]), 'lease_unavailable'),
    flood('Runs of 1,000 keys, one token', 50, (index) => keyCycle(port, memberToken, manyKeys(index))),
    flood('1.5 MB bodies, a forged token', 16, sending('POST', '/runs', 'forged', large), 'invalid_token'),
    flood('1.5 MB bodies, a real token', 16, sending('POST', '/runs', memberToken, large), 'invalid_request'),
    flood('Long polls for a job, one token', crowd, sending('GET', `/jobs/${jobId}?wait_seconds=25`, memberToken, '')),
    flood('Bindings, a token each', crowd, onSeats(http, '/auth/bindings')),
    ...[
      { over: 'over HTTP', transport: http, inFlight: crowd },
      { over: `on ${STREAMS} streams`, transport: streams, inFlight: 4 * crowd },
    ].flatMap(({ over, transport, inFlight }) => [
      flood(`Heartbeats ${over}, one token`, inFlight, onSeats(transport, heartbeat, oneSeat)),
      flood(`Heartbeats ${over}, a token each`, inFlight, onSeats(transport, heartbeat)),
      flood(`Heartbeats ${over}, forged tokens`, inFlight, onSeats(transport, heartbeat, forged), 'invalid_token'),
      flood(`A refused seat ${over}, a token each`, inFlight, onSeats(transport, acquire, rival), 'lease_conflict'),
    ]),
    flood('60 KB frames, forged tokens', 4 * STREAMS, onSeats(streams, heartbeat, padded), 'invalid_token'),
  ];
}
