/** The names and lifetimes that the server and its clients agree on. */
export const CLI_CLIENT_ID = 'leasehold-cli';

export const KEY_GRANT_TYPE = 'urn:leasehold:licence-key';

export const OAUTH_PATHS = {
  authorization: '/oauth/authorize',
  token: '/oauth/token',
  userinfo: '/oauth/userinfo',
  revocation: '/oauth/revoke',
  jwks: '/oauth/jwks',
  device_authorization: '/oauth/device',
  code_verification: '/device',
} as const;

export const CONSENT_PATH = '/oauth/consent';

export const OPENID_SCOPES = ['openid', 'profile', 'offline_access'] as const;

export const ACCESS_TOKEN_SECONDS: number = 15 * 60;
export const REFRESH_GRACE_SECONDS = 30;
export const AUTHORIZATION_CODE_SECONDS = 60;
export const DEVICE_CODE_SECONDS: number = 10 * 60;
export const DEVICE_POLL_SECONDS = 1;
/** How long a person has to sign in and decide. */
export const AUTHORIZATION_REQUEST_SECONDS: number = 60 * 60;
