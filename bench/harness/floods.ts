/** The floods. Each of a flood's connections calls again as soon as it is answered. */
import { randomUUID } from 'node:crypto';
import type { Run } from '../../src/client/index.ts';
import { seat } from './seats.ts';
import type { HttpConnection } from './wire.ts';

export interface Answer {
  readonly data?: Run;
  readonly error?: string;
}

export interface Flood {
  readonly name: string;
  readonly connections: number;
  /** The refusal that its calls deserve, if any. */
  readonly refusal?: string;
  /** Gives the call that connection `index` repeats. */
  caller(http: HttpConnection, index: number): () => Promise<Answer>;
}

/** What the floods have to work with. */
export interface Stage {
  /** From this seat on, each is held and belongs to a flood's connection. */
  readonly firstSeat: number;
  readonly crowd: number;
  readonly memberToken: string;
  /** Another member holds it. */
  readonly heldKey: string;
  /** The member's own. It does not end. */
  readonly jobId: string;
}

export const post = (http: HttpConnection, token: string, path: string, body: object | Buffer): Promise<Answer> =>
  http.send('POST', `/api/v1${path}`, token, body instanceof Buffer ? body : JSON.stringify(body));

/** Acquires the keys and releases them, by turns. */
export function keyCycle(http: HttpConnection, token: string, keys: string[]): () => Promise<Answer> {
  let predecessor: string | undefined;
  return async () => {
    const requests = [{ op: predecessor ? 'release' : 'acquire', keys }];
    const answer = await post(http, token, '/runs', { requests, predecessor });
    if (answer.data) predecessor = predecessor ? undefined : answer.data.run_id;
    return answer;
  };
}

export function floods({ firstSeat, crowd, memberToken, heldKey, jobId }: Stage): Flood[] {
  const onSeats =
    (path: string, change: (index: number) => object): Flood['caller'] =>
    (http, index) =>
    () => {
      const { token, ...body } = { ...seat(firstSeat + index), generation: 1, ...change(index) };
      return post(http, token, path, body);
    };
  const heartbeat = '/auth/leases/heartbeat';
  const large = Buffer.from(JSON.stringify({ requests: Array(750_000).fill(0) }));
  return [
    {
      name: 'One token retries a refused acquire',
      connections: 200,
      refusal: 'lease_unavailable',
      caller: (http) => keyCycle(http, memberToken, [heldKey]),
    },
    {
      name: 'One token runs 1,000 keys',
      connections: 50,
      caller: (http, index) =>
        keyCycle(
          http,
          memberToken,
          Array.from({ length: 1000 }, (_, n) => `lab/flood/${index}/${n}`),
        ),
    },
    {
      name: '1.5 MB bodies, an invalid token',
      connections: 16,
      refusal: 'invalid_token',
      caller: (http) => () => post(http, 'forged', '/runs', large),
    },
    {
      name: '1.5 MB bodies, a valid token',
      connections: 16,
      refusal: 'invalid_request',
      caller: (http) => () => post(http, memberToken, '/runs', large),
    },
    {
      name: "One token's long polls for a job",
      connections: crowd,
      caller: (http) => () => http.send('GET', `/api/v1/jobs/${jobId}?wait_seconds=25`, memberToken, ''),
    },
    { name: 'Heartbeats, one token', connections: crowd, caller: onSeats(heartbeat, () => seat(firstSeat)) },
    { name: 'Heartbeats, a token each', connections: crowd, caller: onSeats(heartbeat, () => ({})) },
    {
      name: 'Heartbeats, each with a new forged token',
      connections: crowd,
      refusal: 'invalid_token',
      caller: onSeats(heartbeat, () => ({ token: randomUUID() })),
    },
    {
      name: 'Refused seat acquires, a token each',
      connections: crowd,
      refusal: 'lease_conflict',
      caller: onSeats('/auth/leases/acquire', () => ({ instance_id: randomUUID() })),
    },
    { name: 'Bindings, a token each', connections: crowd, caller: onSeats('/auth/bindings', () => ({})) },
  ];
}
