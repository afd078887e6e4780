/** Signed-in programs that do what the client library does while it holds a seat, over bare sockets. */
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { API_SCOPE, SCOPE } from '../../src/client/oauth.ts';
import { ACCESS_TOKEN_SECONDS } from '../../src/identity/oauth/protocol.ts';
import { type Bench, check } from './bench.ts';
import { hashed, seat, seedSeats } from './seats.ts';
import type { Leasehold } from './servers.ts';
import { openStream } from './stream.ts';
import { openHttp } from './wire.ts';

export const HEARTBEAT_SECONDS = 30;
/** No token ends before its program has connected. */
export const CONNECTING_SECONDS = 15;

export interface Fleet {
  readonly port: number;
  readonly clientId: string;
  /** Where programs record what they have done. */
  readonly heartbeatMs: number[];
  refreshes: number;
}

interface Answer {
  readonly error?: string;
  readonly data?: { proof?: string };
}

/** Seats that are held by programs which signed in long ago, so that their tokens end at the even rate of a real fleet. */
export async function seedFleet(bench: Bench, server: Leasehold, size: number): Promise<Fleet> {
  const { application_id } = await seedSeats(bench, server, { held: size });
  const { client_id } = await server.admin.call('PATCH /admin/applications/:id', {
    params: { id: application_id },
    body: { redirect_uris: ['http://127.0.0.1/callback'] },
  });
  const share = `right(user_id, 12)::float8 / ${size}`;
  await server.sql(`
    insert into consents (id, user_id, application_id, scopes)
      select 'con' || user_id, user_id, application_id, string_to_array('${SCOPE}', ' ') from tokens where name = 'bench';
    insert into sign_ins (id, user_id, kind, consent_id, scopes, secret_hash, address, user_agent, expires_at)
      select 'sin' || user_id, user_id, 'application', id, scopes, ${hashed(`'lhr_' || right(user_id, 12)`)}, '', '',
        now() + '1 day' from consents;
    insert into refresh_tokens (hash, sign_in_id, retires_at)
      select ${hashed(`'lhr_' || right(user_id, 12) || '~' || age`)}, id, case when age = 2 then now() end
      from sign_ins, generate_series(2, 0, -1) age order by age desc;
    update tokens set name = null, sign_in_id = 'sin' || user_id,
      expires_at = now() + make_interval(secs => ${CONNECTING_SECONDS} + ${share} * ${ACCESS_TOKEN_SECONDS})
      where name = 'bench'`);
  for (const statement of ['vacuum analyze', 'checkpoint']) await server.sql(statement);
  return { port: server.port, clientId: client_id, heartbeatMs: [], refreshes: 0 };
}

/** Resolves once the program is connected. It runs until it is closed, and a wrong answer rejects `failed`. */
export async function startProgram(fleet: Fleet, index: number): Promise<{ failed: Promise<never>; close(): void }> {
  const { token, ...lease } = seat(index);
  const claim = { ...lease, generation: 1 };
  let tokens = { access_token: token, refresh_token: `lhr_${token.slice(-12)}~0` };
  let refreshing: Promise<void> | undefined;
  const stream = await openStream(fleet.port, token);
  let isClosed = false;

  async function refresh(): Promise<void> {
    const { post, close } = await openHttp(fleet.port);
    const form = {
      grant_type: 'refresh_token',
      client_id: fleet.clientId,
      refresh_token: tokens.refresh_token,
      scope: API_SCOPE,
    };
    const answer = await post<typeof tokens>(
      '/oauth/token',
      `${new URLSearchParams(form)}`,
      '',
      'application/x-www-form-urlencoded',
    );
    close();
    check(answer.access_token, answer);
    [tokens, refreshing] = [answer, undefined];
    fleet.refreshes++;
  }

  async function call(action: string, body: object): Promise<Answer> {
    for (;;) {
      const { access_token } = tokens;
      const answer = await stream.call<Answer>(`/auth/leases/${action}`, access_token, body);
      if (answer.error !== 'invalid_token') return answer;
      if (access_token === tokens.access_token) refreshing ??= refresh();
      await refreshing;
    }
  }

  async function renew(): Promise<never> {
    for (let waitMs = Math.random() * HEARTBEAT_SECONDS * 1000; ; ) {
      await sleep(waitMs, undefined, { ref: false });
      if (isClosed) return new Promise(() => {});
      const sent = performance.now();
      const answer = await call('heartbeat', {
        ...claim,
        nonce: `${Date.now()}.${randomBytes(16).toString('base64url')}`,
      });
      check(answer.data?.proof, answer);
      fleet.heartbeatMs.push(performance.now() - sent);
      waitMs = sent + HEARTBEAT_SECONDS * 1000 - performance.now();
    }
  }

  async function watch(): Promise<never> {
    check(false, await call('watch', claim));
  }

  return {
    failed: Promise.race([renew(), watch()]),
    close() {
      isClosed = true;
      stream.close();
    },
  };
}
