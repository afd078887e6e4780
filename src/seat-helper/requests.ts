/** What a parent can ask of the helper. The command's help and docs/any-language.md are made from this list. */
import { LeaseholdError } from '../client/errors.ts';
import type { LicenseClient, SeatName } from '../client/index.ts';
import type { BrowserSignIn } from './browser-sign-in.ts';
import type { ParentSeat } from './parent-seat.ts';
import { DEFAULT_PERMIT_MS, MAX_PERMIT_MS } from './permits.ts';
import { COUNT, type Fields, FLAG, invalidRequest, type Request, TEXT } from './protocol.ts';

export interface Helper {
  readonly client: LicenseClient;
  readonly signIn: BrowserSignIn;
  readonly seat: ParentSeat;
}

/** Gives `run` the types of the fields. */
const request = <Required extends Fields, Optional extends Fields>(
  definition: Request<Helper, Required, Optional>,
): Request<Helper> => definition;

const LICENSE = { product_id: TEXT, authorization_id: TEXT, pool_id: TEXT };
type LicenseChoice = Partial<Record<keyof typeof LICENSE, string>>;

async function chooseLicense(client: LicenseClient, choice: LicenseChoice): Promise<SeatName> {
  const { product_id, authorization_id, pool_id } = choice;
  if ([product_id, authorization_id, pool_id].filter(Boolean).length > 1) {
    throw invalidRequest('Give at most one of product_id, authorization_id and pool_id.');
  }
  if (authorization_id) return { authorization_id };
  const found = pool_id ? { pool_id } : await client.findLicense({ productId: product_id });
  if (found) return found;
  throw new LeaseholdError({ error: 'no_license', detail: 'The customer has no active licence.' });
}

export const REQUESTS: Readonly<Record<string, Request<Helper>>> = {
  sign_in: request({
    summary:
      'Opens the browser unless the customer is signed in, and answers when they are. With `open_browser` false, show the `sign_in_url` of `status` yourself. `switch_account` always asks for a password',
    optional: { open_browser: FLAG, switch_account: FLAG },
    async run({ signIn }, { open_browser, switch_account }) {
      await signIn.run({ openBrowser: open_browser, switchAccount: switch_account });
      return {};
    },
  }),
  sign_in_with_key: request({
    summary: "Signs in with a licence key or a pool's key, and no browser",
    required: { key: TEXT },
    async run({ client, signIn }, { key }) {
      signIn.cancel();
      await client.signInWithKey(key);
      return {};
    },
  }),
  activate: request({
    summary: 'Redeems a code, as the customer typed it, and answers with the `license`',
    required: { code: TEXT },
    run: async ({ client }, { code }) => ({ license: await client.activate(code) }),
  }),
  start_trial: request({
    summary: "Starts the customer's one trial of a product, and answers with the `license`",
    required: { product_id: TEXT },
    run: async ({ client }, { product_id }) => ({ license: await client.startTrial(product_id) }),
  }),
  join_pool: request({
    summary: 'Accepts an invitation to a pool, and answers with the `license`',
    required: { link: TEXT },
    run: async ({ client }, { link }) => ({ license: await client.joinPool(link) }),
  }),
  licenses: request({
    summary: "Lists the customer's `entitlements` and `pools`, for display",
    run: async ({ client }) => ({ entitlements: await client.entitlements(), pools: await client.pools() }),
  }),
  hold: request({
    summary:
      'Asks for a seat of the best licence, or of the one that you name, and answers without waiting for it. Set `take_over` only when the customer asks',
    optional: { ...LICENSE, take_over: FLAG, borrow_seconds: COUNT, offline_seconds: COUNT },
    async run({ client, seat }, { take_over, borrow_seconds, offline_seconds, ...choice }) {
      const options = { takeOver: take_over, borrowSeconds: borrow_seconds, offlineSeconds: offline_seconds };
      await seat.hold(chooseLicense(client, choice), options);
      return seat.status();
    },
  }),
  may_work: request({
    summary: `Answers with the seat's state and \`work_ms\`, which is at most \`max_ms\`: ${DEFAULT_PERMIT_MS} unless you say, and never over ${MAX_PERMIT_MS}`,
    optional: { max_ms: COUNT },
    // The state is read first, so that a permit never comes without its features.
    run: ({ seat }, { max_ms = DEFAULT_PERMIT_MS }) => ({ ...seat.status(), work_ms: seat.permit(max_ms) }),
  }),
  stopped: request({
    summary: 'Says that you have stopped, and will not work again without a new permit',
    run({ seat }) {
      seat.stopped();
      return {};
    },
  }),
  status: request({
    summary: "Answers with `signed_in` and the seat's state, without asking the server. It permits no work",
    run: async ({ client, signIn, seat }) => ({
      signed_in: await client.isSignedIn(),
      sign_in_url: signIn.url,
      ...seat.status(),
    }),
  }),
  take_over: request({
    summary: 'Asks the device that a `waiting` seat waits for to hand over',
    async run({ seat }) {
      await seat.takeOver();
      return {};
    },
  }),
  release: request({
    summary: 'Gives the seat up, and answers when that is done. A borrowed seat stays borrowed',
    async run({ seat }) {
      await seat.release();
      return seat.status();
    },
  }),
  return_seat: request({
    summary: 'Ends a loan early: the one that you name, or else that of the last `hold`, or else any',
    optional: LICENSE,
    async run({ client, seat }, choice) {
      const lastHeld = Object.keys(choice).length === 0 ? seat.name : undefined;
      await client.returnSeat(lastHeld ?? (await chooseLicense(client, choice)));
      return seat.status();
    },
  }),
  sign_out: request({
    summary:
      'Gives the seat up, returns the loans and forgets the sign-in. `revoked` is false if the server could not be told',
    async run({ client, signIn, seat }) {
      signIn.cancel();
      await seat.release();
      return client.signOut();
    },
  }),
};

/** A `?` marks a field that may be left out. */
export function fieldNames({ required = {}, optional = {} }: Request<Helper>): string[] {
  return [...Object.keys(required), ...Object.keys(optional).map((name) => `${name}?`)];
}
