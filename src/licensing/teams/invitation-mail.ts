import { isRefusal } from '../../basics/refusals.ts';
import { hashSecret } from '../../basics/secrets.ts';
import { findApplication } from '../../identity/applications.ts';
import type { Composer } from '../../mail/message.ts';
import { findPoolEntitlement } from '../pools/pools.ts';
import { newInvitationLink } from './invitations.ts';

/** The invitation gets its link only now, so that nothing has had to keep it. */
export const composeInvitation: Composer = async (tx, mail, publicUrl) => {
  const { secret, url } = newInvitationLink(publicUrl);
  const [invitation] = await tx.query<{ pool_id: string; expires_at: string; inviter: string | null }>(
    `update pool_invitations set hash = $2 where mail_id = $1 and expires_at > leasehold_now()
     returning pool_id, expires_at, (select name from users where id = invited_by) as inviter`,
    [mail.id, hashSecret(secret)],
  );
  if (!invitation) return undefined;
  const pool = await findPoolEntitlement(tx, invitation.pool_id);
  if (isRefusal(pool)) return undefined;
  const brand = await findApplication(tx, pool.application_id);
  if (isRefusal(brand)) return undefined;
  const by = invitation.inviter ? ` by “${invitation.inviter}”` : '';
  return {
    brand,
    subject: `You are invited to use ${brand.name}`,
    paragraphs: [
      `You are invited${by} to use ${brand.name} with the team “${pool.name}”. To join, open:`,
      url,
      `The link lets one person join, until ${new Date(invitation.expires_at).toUTCString()}.`,
    ],
  };
};
