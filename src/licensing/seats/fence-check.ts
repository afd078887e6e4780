/** A vendor's backend asks this for every request that it serves, so checks that arrive together share a transaction. */

import Type, { type Static } from 'typebox';
import { isRefusal, type Outcome } from '../../basics/refusals.ts';
import { rfc3339 } from '../../basics/time.ts';
import { Batcher } from '../../db/batcher.ts';
import type { Sql } from '../../db/sql.ts';
import { type Call, operation } from '../../http/operation.ts';
import { FencingToken, Id, Nullable, Strict, Time } from '../../http/schemas.ts';
import { checkAccess, readCallers } from '../../identity/callers.ts';
import { readLeases } from '../../leases/rows.ts';
import type { Services } from '../../runtime/services.ts';
import type { Settings } from '../../settings/settings.ts';
import { readSeatFence } from './fence.ts';

const CheckBody = Strict({ authorization_id: Id, generation: FencingToken });
const CheckAnswer = Type.Object({ valid: Type.Boolean(), expires_at: Nullable(Time) });

type Check = Call<string, Static<typeof CheckBody>>;
type Answer = Outcome<Static<typeof CheckAnswer>>;

async function answerAll(sql: Sql, settings: Settings, checks: Check[]): Promise<Answer[]> {
  const keys = checks.map(({ body }) => body.authorization_id);
  const [callers, leases, passes] = await Promise.all([
    readCallers(sql, settings, checks),
    readLeases(sql, keys),
    readSeatFence(sql, keys),
  ]);
  return checks.map(({ tokenHash, access, body }) => {
    const caller = checkAccess(callers.get(tokenHash), access);
    if (isRefusal(caller)) return caller;
    const lease = leases.get(body.authorization_id);
    if (!lease || !passes(lease, { generation: body.generation }, caller.applicationId))
      return { valid: false, expires_at: null };
    return { valid: true, expires_at: rfc3339(lease.expiresAt) };
  });
}

export function fenceCheck({ batchDb, settings }: Services) {
  const batcher = new Batcher<Check, Answer>({
    callerOf: ({ tokenHash }) => tokenHash,
    run: (checks) => batchDb.transaction((tx) => answerAll(tx, settings, checks)),
  });
  return operation({
    route: 'POST /fence/check',
    summary: 'Ask whether a generation of a seat may act now',
    description:
      "`valid` is true while that generation's window is open, it is not revoked, and its authorization, user and " +
      'application are active. A holder under transfer stays valid until its window closes, so that it can save its ' +
      "work. For a token that was issued for an application, only that application's seats are valid.",
    scopes: ['fence:check'],
    body: CheckBody,
    answer: CheckAnswer,
    handlesRepeats: true,
    serve: (call) => batcher.submit(call),
  });
}
