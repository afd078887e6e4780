/** Any program can claim a public client's id, so a person confirms every sign-in (RFC 8252, section 8.6). */
import type { Interaction, InteractionResults } from 'oidc-provider';
import { refuse } from '../../basics/refusals.ts';
import { html } from '../../http/pages/html.ts';
import type { PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import { type Application, findEnabledClient } from '../applications.ts';
import { markBrowserUsed, type Visitor } from '../browsers.ts';
import { purgeExpired } from '../expiry.ts';
import { approveSignIn, grantableScopes } from '../oauth/approval.ts';
import { CONSENT_PATH } from '../oauth/protocol.ts';
import type { LazyProvider } from '../oauth/routes.ts';
import { isRecentFor } from '../oauth/steps.ts';
import { decisionForm, isAllowed } from './decision.ts';
import { browserOf, currentVisitor, sendToSignIn, switchAccount } from './visitor.ts';

interface ConsentRequest {
  readonly interaction: Interaction;
  readonly application: Application;
  readonly visitor: Visitor;
}

/** An application may ask for a fresh password, with `prompt=login` or `max_age`. */
function maxAgeOf({ params }: Interaction): number | undefined {
  if (String(params.prompt).split(' ').includes('login')) return 0;
  return params.max_age === undefined ? undefined : Number(params.max_age);
}

export function consentPage({ db }: Services, provider: LazyProvider): PageRoute {
  async function findInteraction({ request, reply }: Visit): Promise<Interaction | undefined> {
    return (await provider()).interactionDetails(request.raw, reply.raw).catch((error) => {
      if (error.name === 'SessionNotFound') return undefined;
      throw error;
    });
  }

  const withRequest = (serve: (visit: Visit, request: ConsentRequest) => Promise<void>) => async (visit: Visit) => {
    const interaction = await findInteraction(visit);
    const application = interaction && (await findEnabledClient(db, String(interaction.params.client_id)));
    if (!interaction || !application) {
      const lead = 'Return to the application and start again.';
      return visit.show({ title: 'This sign-in has expired', lead }, refuse('invalid_request'));
    }
    visit.brand = application;
    const visitor = await currentVisitor(db, visit);
    const maxAge = maxAgeOf(interaction);
    if (
      maxAge !== undefined &&
      !(visitor && (await isRecentFor(db, interaction.uid, visitor.authenticatedAt, maxAge)))
    ) {
      return sendToSignIn(visit, { clientId: application.client_id, fresh: true });
    }
    if (!visitor) return sendToSignIn(visit, { clientId: application.client_id });
    await markBrowserUsed(db, visitor);
    return serve(visit, { interaction, application, visitor });
  };

  async function approve(visit: Visit, request: ConsentRequest): Promise<InteractionResults | undefined> {
    const { interaction, application, visitor } = request;
    const scopes = grantableScopes(visitor, interaction.params.scope);
    await purgeExpired(db, 'sign_ins');
    const grantId = await db.transaction((tx) =>
      approveSignIn(tx, visitor, { applicationId: application.application_id, scopes, browser: browserOf(visit) }),
    );
    const ts = Math.floor(Date.parse(visitor.authenticatedAt) / 1000);
    return grantId ? { login: { accountId: visitor.userId, ts }, consent: { grantId } } : undefined;
  }

  return {
    path: `${CONSENT_PATH}/:uid`,
    get: withRequest(async (visit, { interaction, application, visitor }) =>
      visit.show({
        title: `Continue to ${application.name}`,
        lead: html`<strong>${application.name}</strong> will be able to:`,
        body: decisionForm(visit, grantableScopes(visitor, interaction.params.scope)),
        footer: switchAccount(visit, visitor, application.client_id),
        formsLeaveSite: true,
      }),
    ),
    post: withRequest(async (visit, request) => {
      const result = isAllowed(visit) ? await approve(visit, request) : { error: 'access_denied' };
      if (!result) return sendToSignIn(visit, { clientId: request.application.client_id });
      request.interaction.result = result;
      await request.interaction.persist();
      // The path alone, since the cookies belong to the name by which the browser reached this server.
      visit.redirect(new URL(request.interaction.returnTo).pathname);
    }),
  };
}
