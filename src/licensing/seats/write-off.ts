/** Ends a loan whose device is lost. It is the one call that can open a second window, so only staff may make it. */

import Type from 'typebox';
import { isWindowOpen } from '../../../machines/lease/lease.ts';
import { isRefusal, refuse } from '../../basics/refusals.ts';
import { queryOne } from '../../db/sql.ts';
import { operation } from '../../http/operation.ts';
import { Strict } from '../../http/schemas.ts';
import { refuseUnlessCustomer } from '../../identity/support.ts';
import { lockLeases } from '../../leases/rows.ts';
import type { Services } from '../../runtime/services.ts';
import { Authorization, findAuthorization } from '../authorizations/authorizations.ts';
import { recordWriteOff } from '../timeline/events.ts';
import { applyRevocation } from './revoke.ts';

const WrittenOff = Type.Object({
  ...Authorization.properties,
  written_off: Type.Boolean({ description: 'Whether a loan was cut short' }),
  detail: Type.String(),
});

export const MAY_RUN_ON =
  'A borrower that is offline cannot be told, and may run on until its loan would have ended, beside the next holder.';

// Another server's TTL may be longer than this one's, and its leases are ordinary too.
const READ_TTL = 'select greatest(longest_ttl_seconds, $1) as seconds from continuity';

export const writeOff = ({ wakeups, settings }: Services) =>
  operation({
    route: 'POST /admin/authorizations/:id/write-off',
    orScope: 'support',
    summary: 'End a loan on a lost device: revoke it, and free the seat after one TTL. An offline borrower may run on',
    description: 'An ordinary lease is revoked too, but never shortened.',
    body: Strict({ reason: Type.String({ maxLength: 500, pattern: '\\S', description: 'Kept on the timeline' }) }),
    answer: WrittenOff,
    refusals: ['authorization_not_found', 'unsupported_authorization_type'],
    async run(tx, caller, { params: { id }, body }) {
      const [leases, found, ttl, { now }] = await Promise.all([
        lockLeases(tx, [id]),
        findAuthorization(tx, id),
        queryOne<{ seconds: number }>(tx, READ_TTL, [settings.lease.ttlSeconds]),
        tx.readClock(),
      ]);
      if (isRefusal(found)) return found;
      const forbidden = await refuseUnlessCustomer(tx, caller, found.user_id);
      if (forbidden) return forbidden;
      const lease = leases.get(id);
      if (!lease) return refuse('unsupported_authorization_type');
      const until = now + ttl.seconds * 1000;
      const written_off = isWindowOpen(lease, until);
      applyRevocation(tx, wakeups, [lease], { type: 'seat.writeOff', until });
      if (written_off) recordWriteOff(tx, lease, body.reason);
      const authorization = await findAuthorization(tx, id);
      const detail = written_off
        ? `The loan is written off. ${MAY_RUN_ON}`
        : 'There was no loan to cut short. A lease that was running is revoked, and ends at its own deadline.';
      return isRefusal(authorization) ? authorization : { ...authorization, written_off, detail };
    },
  });
