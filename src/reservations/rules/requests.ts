/** What a run may ask for. */

import Type, { type Static, type TObject } from 'typebox';
import { invalid, type Refusal } from '../../basics/refusals.ts';
import { Id, Name, Strict } from '../../http/schemas.ts';
import { keyProblem, MAX_KEY_LENGTH } from '../keys/names.ts';
import { MAX_PRIORITY } from '../queue/order.ts';

export const MAX_KEYS_IN_RUN = 1000;
const MAX_REQUESTS_IN_RUN = 100;
const DAY_SECONDS = 86_400;

export const Prefix = Type.String({ maxLength: 1024 });
export const Reason = Type.String({ maxLength: 2000 });
export const Ttl = Type.Integer({ minimum: 1, maximum: 3650 * DAY_SECONDS });
const keys = Type.Array(Type.String({ maxLength: MAX_KEY_LENGTH }), {
  minItems: 1,
  maxItems: MAX_KEYS_IN_RUN,
  description:
    `Each has up to ${MAX_KEY_LENGTH} characters in any script, in segments with \`/\` between them. A segment is not empty, and has ` +
    'no control character and no space at either end. Keys are compared byte for byte',
});
const reason = Type.Optional(Reason);

const PUBLIC_REQUESTS = [
  Strict({ op: Type.Literal('acquire'), keys, ttl_seconds: Type.Optional(Ttl) }),
  Strict({ op: Type.Literal('renew'), keys, ttl_seconds: Ttl }),
  Strict({ op: Type.Literal('release'), keys }),
  Strict({ op: Type.Literal('force_release'), keys, reason, expected_run: Type.Optional(Id) }),
  Strict({ op: Type.Literal('register'), prefix: Prefix }),
  Strict({ op: Type.Literal('unregister'), prefix: Prefix, reason }),
] as const;
type PublicRequest = Static<(typeof PUBLIC_REQUESTS)[number]>;

/** Every field that a public request may have. */
const FIELDS = Type.Partial(
  Type.Object({
    keys,
    ttl_seconds: Type.Integer({
      ...Ttl,
      description:
        "From the grant, by default the space's limit, or from a `renew`, which needs it and never shortens a lease",
    }),
    prefix: Type.String({ ...Prefix, description: `It ends in \`/\`, and has up to ${MAX_KEY_LENGTH - 1} characters` }),
    reason: Type.String({ ...Reason, description: 'For the action log. A force release needs one' }),
    expected_run: Type.String({ ...Id, description: 'A force release is refused unless this run took the lease' }),
  }),
).properties;

/** Chosen by `op` rather than tried in turn, so that an error names a field of the request that was meant. */
const PublicRequest = Type.Unsafe<PublicRequest>({
  type: 'object',
  required: ['op'],
  properties: { op: { enum: PUBLIC_REQUESTS.map(({ properties }) => properties.op.const) }, ...FIELDS },
  // Generators of clients fail on these conditions in a plain `allOf`. Below an `if` they skip them, and use `properties`.
  if: { not: { required: ['op'] } },
  else: {
    allOf: PUBLIC_REQUESTS.map((request) => ({
      if: { not: { properties: { op: request.properties.op } } },
      else: request,
    })),
  },
});

/** All but the public ones are made only by other calls: an admin's assignment, and actions. */
export type Request =
  | PublicRequest
  | { op: 'assign'; prefix: string; owner_id: string; reason: string }
  /** Keeps a prefix for its owner and admins. Present holders stay. */
  | { op: 'close'; prefix: string; reason: string; stop_jobs?: boolean }
  | { op: 'reopen'; prefix: string }
  /** The same, for a fault. A holder may ask for it too. */
  | { op: 'quarantine'; prefix: string; reason: string; still_running?: boolean }
  | { op: 'unquarantine'; prefix: string };

/** As a run's record shows it. */
export const Request = Type.Unsafe<Request>(
  Type.Object({
    op: Type.String(),
    ...FIELDS,
    keys: Type.Optional(Type.Array(Type.String())),
    owner_id: Type.Optional(Id),
    stop_jobs: Type.Optional(Type.Boolean()),
    still_running: Type.Optional(Type.Boolean()),
  }),
);

export type RequestOf<Op extends Request['op']> = Extract<Request, { op: Op }>;

/** The terms on which a run waits for its keys and holds them. */
export const TERMS = {
  priority: Type.Optional(
    Type.Integer({ minimum: 0, maximum: MAX_PRIORITY, description: 'A higher one is served first' }),
  ),
  detached: Type.Optional(Type.Boolean({ description: 'It keeps its place, and is granted its keys, without polls' })),
  accept_reclaim: Type.Optional(
    Type.Boolean({ description: "The holder stops its work before it has been silent for a bed's `reclaim_after`" }),
  ),
  checks_in: Type.Optional(
    Type.Boolean({
      description: 'Whether it can be silent before its first check-in. The default is true, or false for a bed action',
    }),
  ),
};
export type Terms = Static<TObject<typeof TERMS>>;

export function termsOf(body: object): Terms {
  return Object.fromEntries(Object.entries(body).filter(([name]) => Object.hasOwn(TERMS, name)));
}

/** The body fields that every kind of run takes. */
export const RUN_OPTIONS = {
  predecessor: Type.Optional(Type.String({ ...Id, description: 'An earlier run, whose lineage this one joins' })),
  label: Type.Optional(Type.String({ ...Name, description: 'What the run is for, in up to 255 characters' })),
  wait_seconds: Type.Optional(Type.Integer({ minimum: 0, maximum: DAY_SECONDS })),
};

export const NewRun = Strict({
  requests: Type.Array(PublicRequest, { minItems: 1, maxItems: MAX_REQUESTS_IN_RUN }),
  ...RUN_OPTIONS,
  ...TERMS,
});

export function keysOf(requests: readonly Request[]): string[] {
  return [...new Set(requests.flatMap((request) => ('keys' in request ? request.keys : [])))];
}

export function prefixesOf(requests: readonly Request[]): string[] {
  return [...new Set(requests.flatMap((request) => ('prefix' in request ? [request.prefix] : [])))];
}

export function refuseMalformed({ requests, wait_seconds }: Static<typeof NewRun>): Refusal | undefined {
  if (requests.reduce((sum, request) => sum + ('keys' in request ? request.keys.length : 0), 0) > MAX_KEYS_IN_RUN) {
    return invalid(`requests must not name more than ${MAX_KEYS_IN_RUN} keys in all`);
  }
  if (wait_seconds && requests.some(({ op }) => op !== 'acquire')) {
    return invalid('wait_seconds is only for a run in which every request is an acquire');
  }
  for (const [i, request] of requests.entries()) {
    for (const [j, key] of ('keys' in request ? request.keys : []).entries()) {
      const problem = keyProblem(key);
      if (problem) return invalid(`requests.${i}.keys.${j} ${problem}`);
    }
  }
  return undefined;
}
