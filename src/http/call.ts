import type { FastifyReply, FastifyRequest } from 'fastify';
import { audited } from '../audit/record.ts';
import { canonicalJson } from '../basics/json.ts';
import { isRefusal, type Outcome } from '../basics/refusals.ts';
import { hashSecret } from '../basics/secrets.ts';
import type { Database } from '../db/database.ts';
import type { Sql } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import { answerOnce } from '../idempotency/answers.ts';
import type { Access, Caller } from './caller.ts';
import type { Call, Operation } from './operation.ts';
import type { Shares } from './shares.ts';
import { sourceAddress } from './source.ts';

export interface CallServices {
  readonly db: Database;
  readonly shares: Shares;
  readonly stopping: AbortSignal;
  authenticate(sql: Sql, tokenHash: string, access: Access): Promise<Outcome<Caller>>;
}

interface HttpCallServices extends CallServices {
  /** The calls that asked for a signal and are not over. They are aborted when the server begins to stop. */
  readonly waiting: Set<AbortController>;
}

export function bearerToken(request: FastifyRequest): string | undefined {
  return /^bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
}

/** A call with a Bearer token, whatever carried it. */
export abstract class BearerCall {
  readonly tokenHash: string;
  readonly access: Operation;
  abstract readonly params: object;
  abstract readonly query: unknown;
  abstract readonly body: unknown;
  abstract readonly idempotencyKey: string | undefined;
  /** Its path and query. */
  protected abstract readonly url: string;
  readonly #token: string;
  readonly #services: CallServices;

  constructor(services: CallServices, operation: Operation, token: string, tokenHash: string = hashSecret(token)) {
    this.#services = services;
    this.#token = token;
    this.tokenHash = tokenHash;
    this.access = operation;
  }

  authenticate(): Promise<Outcome<Caller>> {
    const { db, shares, authenticate } = this.#services;
    return shares.transact(this.tokenHash, () => authenticate(db, this.tokenHash, this.access));
  }

  transact<Result>(work: (tx: Transaction, caller: Caller) => Promise<Outcome<Result>>): Promise<Outcome<Result>> {
    return this.#services.shares.transact(this.tokenHash, () => this.#transact(work));
  }

  #transact<Result>(work: (tx: Transaction, caller: Caller) => Promise<Outcome<Result>>): Promise<Outcome<Result>> {
    return this.#services.db.transaction(async (tx) => {
      const caller = await this.#services.authenticate(tx, this.tokenHash, this.access);
      if (isRefusal(caller)) return caller;
      const { method } = this.access;
      const act = () => audited(tx, caller, { via: 'api', operation: this.access, request: this }, work);
      const key = this.idempotencyKey;
      if (key === undefined || method === 'GET' || this.access.handlesRepeats) return act();
      // To an operation that takes no body, `{}` is the same request as none.
      const request = canonicalJson([method, this.url, this.access.body && this.body]);
      return answerOnce(tx, { userId: caller.userId, key, token: this.#token, request }, act);
    }, this.access);
  }
}

export class HttpCall extends BearerCall implements Call {
  readonly #services: HttpCallServices;
  readonly #request: FastifyRequest;
  readonly #reply: FastifyReply;
  #ended: AbortController | undefined;

  constructor(services: HttpCallServices, operation: Operation, request: FastifyRequest, reply: FastifyReply) {
    super(services, operation, bearerToken(request) ?? '');
    this.#services = services;
    this.#request = request;
    this.#reply = reply;
  }

  protected get url(): string {
    return this.#request.url;
  }

  get params(): Record<string, string> {
    return this.#request.params as Record<string, string>;
  }

  get body(): unknown {
    return this.#request.body;
  }

  get bodyText(): string {
    return this.#request.bodyText;
  }

  get query(): unknown {
    return this.#request.query;
  }

  get address(): string {
    return sourceAddress(this.#request);
  }

  get idempotencyKey(): string | undefined {
    return this.#request.headers['idempotency-key']?.toString() || undefined;
  }

  hasEnded(): boolean {
    return this.#services.stopping.aborted || this.#request.raw.socket.destroyed;
  }

  signal(): AbortSignal {
    if (!this.#ended) {
      const ended = new AbortController();
      const { waiting } = this.#services;
      const end = (): void => {
        waiting.delete(ended);
        // Without a reason, Node makes an error with a stack trace.
        ended.abort('ended');
      };
      waiting.add(ended);
      this.#reply.raw.once('close', end);
      if (this.hasEnded()) end();
      this.#ended = ended;
    }
    return this.#ended.signal;
  }
}
