/** Serves the API's own operations to a page: the same validation, scopes and handlers, as the signed-in user. */

import type { TSchema } from 'typebox';
import { audited } from '../../audit/record.ts';
import { invalid, isRefusal, type Outcome } from '../../basics/refusals.ts';
import { hashSecret } from '../../basics/secrets.ts';
import type { Sql } from '../../db/sql.ts';
import type { Caller } from '../../http/caller.ts';
import type { Call, Operation } from '../../http/operation.ts';
import { FORM_ID, type Visit } from '../../http/pages/visit.ts';
import { sourceAddress } from '../../http/source.ts';
import { validatorCompiler } from '../../http/validation.ts';
import { answerOnce } from '../../idempotency/answers.ts';
import type { Visitor } from '../../identity/browsers.ts';
import { checkAccess } from '../../identity/callers.ts';
import { currentVisitor } from '../../identity/pages/visitor.ts';
import { ROLE_SCOPES } from '../../identity/roles.ts';
import type { Services } from '../../runtime/services.ts';
import { Refused } from './page.ts';

export interface CallOptions {
  /** For the calls that an application makes for its user. */
  readonly applicationId?: string;
}

/** A field whose value is undefined is left out. */
export interface AnyRequest extends CallOptions {
  readonly params?: Readonly<Record<string, string>>;
  readonly query?: object;
  readonly body?: unknown;
}

type Validator = (input: unknown) => unknown;

function callerFor({ userId, role }: Visitor, applicationId: string | null = null): Caller {
  return { userId, tokenId: null, applicationId, scopes: ROLE_SCOPES[role] };
}

export class LocalApi {
  readonly #services: Services;
  readonly #operations: Map<string, Operation>;
  readonly #compile = validatorCompiler();
  readonly #validators = new Map<string, Validator>();

  /** Of two operations with one name, the later is served. */
  constructor(services: Services, operations: readonly Operation[]) {
    this.#services = services;
    this.#operations = new Map(operations.map((each) => [each.route, each]));
  }

  /** Nothing for a name that is no operation's. */
  summaryOf(name: string): string | undefined {
    return this.#operations.get(name)?.summary;
  }

  allows(visitor: Visitor, name: string): boolean {
    return !isRefusal(checkAccess(callerFor(visitor), this.#find(name)));
  }

  async call(visit: Visit, name: string, given: AnyRequest): Promise<Outcome<unknown>> {
    const operation = this.#find(name);
    const query = this.#validate(name, 'querystring', operation.query, given.query);
    if (isRefusal(query)) return query;
    const body = this.#validate(name, 'body', operation.body, given.body);
    if (isRefusal(body)) return body;

    const { db, stopping } = this.#services;
    const authenticate = async (sql: Sql = db): Promise<Outcome<Caller>> => {
      const visitor = await currentVisitor(sql, visit);
      return checkAccess(visitor && callerFor(visitor, given.applicationId), operation);
    };
    // A process may die between this commit and the storing of the form's answer. A repeat then still makes one thing.
    const replays = operation.method === 'POST' && !operation.handlesRepeats && visit.field(FORM_ID) !== '';
    const call: Call = {
      params: given.params ?? {},
      query,
      body,
      bodyText: JSON.stringify(body ?? null),
      address: sourceAddress(visit.request),
      idempotencyKey: undefined,
      tokenHash: '',
      access: operation,
      authenticate,
      signal: () => stopping,
      hasEnded: () => stopping.aborted,
      transact: (work) =>
        db.transaction(async (tx) => {
          const caller = await authenticate(tx);
          if (isRefusal(caller)) return caller;
          const act = () => audited(tx, caller, { via: 'web', operation, request: call }, work);
          if (!replays) return act();
          const request = JSON.stringify([name, given]);
          const key = hashSecret(visit.field(FORM_ID) + request);
          const repeatable = { userId: caller.userId, key, token: visit.cookie('sign_in') ?? '', request };
          return answerOnce(tx, repeatable, act);
        }, operation),
    };
    const outcome = await operation.serve(call);
    // A sign-in that has ended since the request began ends the page too.
    if (isRefusal(outcome) && outcome.error === 'invalid_token') throw new Refused(outcome);
    return outcome;
  }

  #find(name: string): Operation {
    const operation = this.#operations.get(name);
    if (!operation) throw new Error(`There is no operation ${name}`);
    return operation;
  }

  #validate(name: string, httpPart: string, schema: TSchema | undefined, given: unknown): Outcome<unknown> {
    if (!schema) return given;
    const key = `${name} ${httpPart}`;
    const validate = this.#validators.get(key) ?? this.#compile({ schema, httpPart, method: '', url: name });
    this.#validators.set(key, validate);
    // The operation gets what it would get over HTTP: a copy, with no undefined field.
    const { value, error } = Object(validate(JSON.parse(JSON.stringify(given ?? {}))));
    return error ? invalid(error.message) : value;
  }
}
