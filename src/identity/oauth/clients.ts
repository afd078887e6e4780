/** The OAuth clients: every application, and the CLI. None has a secret. */
import type { Adapter, ClientMetadata } from 'oidc-provider';
import type { Sql } from '../../db/sql.ts';
import { SCOPES } from '../../http/caller.ts';
import { findEnabledClient } from '../applications.ts';
import { LICENSE_SCOPES } from '../roles.ts';
import { CLI_CLIENT_ID, KEY_GRANT_TYPE, OPENID_SCOPES } from './protocol.ts';

export const APPLICATION_SCOPE: string = [...OPENID_SCOPES, ...LICENSE_SCOPES].join(' ');

// Only a native client may redirect to any loopback port (RFC 8252, section 7.3).
const PUBLIC_CLIENT = { application_type: 'native', token_endpoint_auth_method: 'none' } as const;

export const CLI_CLIENT: ClientMetadata = {
  ...PUBLIC_CLIENT,
  client_id: CLI_CLIENT_ID,
  grant_types: ['urn:ietf:params:oauth:grant-type:device_code', 'refresh_token'],
  response_types: [],
  redirect_uris: [],
  scope: [...OPENID_SCOPES, ...SCOPES].join(' '),
};

export function clientStore(sql: Sql): Partial<Adapter> {
  return {
    async find(clientId) {
      const application = await findEnabledClient(sql, clientId);
      if (!application) return undefined;
      // One that takes only keys needs no redirect, and the provider rejects a browser's client that has none.
      const usesBrowser = application.redirect_uris.length > 0;
      return {
        ...PUBLIC_CLIENT,
        client_id: clientId,
        grant_types: [...(usesBrowser ? ['authorization_code'] : []), 'refresh_token', KEY_GRANT_TYPE],
        response_types: usesBrowser ? ['code'] : [],
        redirect_uris: application.redirect_uris,
        scope: APPLICATION_SCOPE,
      };
    },
  };
}
