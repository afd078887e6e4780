/** Where users add, replace and remove their own second factor. Staff who must add one can open nothing else. */
import { isRefusal, type Outcome, type Refusal } from '../../basics/refusals.ts';
import { FormStore } from '../../http/pages/form-store.ts';
import { type Content, href, html } from '../../http/pages/html.ts';
import { field, problem, success } from '../../http/pages/parts.ts';
import { qrCode } from '../../http/pages/qr-code.ts';
import { keepSecret, takeSecret } from '../../http/pages/reveal.ts';
import { explain, type PageRoute } from '../../http/pages/routes.ts';
import type { Visit } from '../../http/pages/visit.ts';
import type { Services } from '../../runtime/services.ts';
import type { BrowserSignIn } from '../browsers.ts';
import { authenticatorUri, newAuthenticatorSecret } from '../factors/codes.ts';
import { addFactor, findFactor, removeOwnFactor, renewRecoveryCodes } from '../factors/factors.ts';
import { isFactorRequiredOf } from '../factors/policy.ts';
import { codeField } from './second-step.ts';
import {
  ADD_FACTOR_PATH,
  BACK_TO_ACCOUNT,
  browserOf,
  currentSignIn,
  recentlySignedIn,
  returnPath,
  sendToSignIn,
  signedIn,
  startOver,
} from './visitor.ts';

export const FACTOR_PATH = '/second-factor';
const CODES_PATH = `${FACTOR_PATH}/recovery-codes`;
const TITLE = 'Second factor';
const OFFER_SECONDS = 3600;

const offerName = (visit: Visit): string => `authenticator ${visit.cookie('sign_in')}`;

export function factorPages(services: Services): PageRoute[] {
  const { db, wakeups, publicUrl } = services;
  const store = new FormStore(db);

  /** The same after a reload, which a phone may make while its owner is in the authenticator. */
  function offeredSecret(visit: Visit): Promise<string> {
    return store.inTurn(offerName(visit), async () => {
      const secret = (await store.get(offerName(visit))) ?? newAuthenticatorSecret();
      await store.put(offerName(visit), secret, OFFER_SECONDS);
      return secret;
    });
  }

  async function showAdd(visit: Visit, signIn: BrowserSignIn, refusal?: Refusal): Promise<void> {
    const secret = await offeredSecret(visit);
    const uri = authenticatorUri(secret, new URL(publicUrl()).hostname, signIn.name);
    const replaces = (await findFactor(db, signIn.userId)) !== undefined;
    const form = html`
      ${problem(refusal && explain(refusal))}
      ${qrCode(uri, 'A QR code for your authenticator app')}
      <small>On this device, <a href="${uri}">open the app</a>, or give it the key
        <code>${secret.replace(/.{4}(?!$)/g, '$& ')}</code></small>
      ${field({ name: 'code', label: 'The code that it then shows', autocomplete: 'one-time-code' })}
      ${replaces && codeField({ name: 'present_code', label: 'A code of your present factor' })}
      <button>${replaces ? 'Replace' : 'Turn on'}</button>`;
    visit.show(
      {
        title: `${replaces ? 'Replace your' : 'Add a'} second factor`,
        lead: `${signIn.awaits ? 'Staff must have one. ' : ''}Scan this with an authenticator app. Each sign-in will ask for its code, and your other browsers will be signed out.`,
        body: visit.form(form),
        footer: signIn.awaits ? startOver(visit, signIn) : BACK_TO_ACCOUNT,
      },
      refusal,
    );
  }

  async function revealCodes(visit: Visit, codes: readonly string[]): Promise<void> {
    const reveal = await keepSecret(store, visit, html`<pre class="recovery-codes">${codes.join('\n')}</pre>`);
    visit.redirect(href(CODES_PATH, { reveal, return_to: visit.query('return_to') }));
  }

  async function add(visit: Visit, signIn: BrowserSignIn): Promise<void> {
    const secret = await offeredSecret(visit);
    const factor = { secret, code: visit.field('code'), presentCode: visit.field('present_code') };
    const codes = await db.transaction((tx) => addFactor(tx, wakeups, signIn, factor, browserOf(visit)));
    if (isRefusal(codes)) return showAdd(visit, signIn, codes);
    await store.delete(offerName(visit));
    return revealCodes(visit, codes);
  }

  const mayAdd = (serve: typeof add) => async (visit: Visit) => {
    const signIn = await currentSignIn(db, visit);
    if (!signIn || signIn.awaits === 'code') return sendToSignIn(visit);
    if (await recentlySignedIn(db, visit, signIn)) await serve(visit, signIn);
  };

  async function showCodes(visit: Visit): Promise<void> {
    const codes = await takeSecret(store, visit, visit.query('reveal'));
    const lead: Content = codes
      ? 'Keep them somewhere safe, away from your phone. Each signs you in once without the app. They are shown only now.'
      : html`They were shown once. If you did not keep them, <a href="${FACTOR_PATH}">make new ones</a>.`;
    const body = [codes, html`<a class="button" href="${returnPath(visit)}">Continue</a>`];
    visit.show({ title: 'Your recovery codes', lead, body });
  }

  async function show(visit: Visit, { userId }: Pick<BrowserSignIn, 'userId'>, refusal?: Refusal): Promise<void> {
    const factor = await findFactor(db, userId);
    if (!factor) {
      const lead = 'You have none. With one, signing in also takes a code from an app on your phone.';
      const body = [
        success(visit.query('done') && 'Your second factor is removed.'),
        html`<a class="button" href="${ADD_FACTOR_PATH}">Add a second factor</a>`,
      ];
      return visit.show({ title: TITLE, lead, body, footer: BACK_TO_ACCOUNT }, refusal);
    }
    const mayRemove = !(await isFactorRequiredOf(db, userId));
    const form = html`
      ${problem(refusal && explain(refusal))}
      ${codeField()}
      <button class="secondary" name="change" value="renew">Make new recovery codes</button>
      ${mayRemove && html`<button class="secondary danger" name="change" value="remove">Remove the second factor</button>`}`;
    const lead = html`It is on. Recovery codes left: <strong>${factor.recoveryHashes.length}</strong>.
      With a new phone, <a href="${ADD_FACTOR_PATH}">replace it</a>.`;
    visit.show({ title: TITLE, lead, body: visit.form(form, FACTOR_PATH), footer: BACK_TO_ACCOUNT }, refusal);
  }

  const change = signedIn(services, async (visit, visitor) => {
    const act = visit.field('change') === 'remove' ? removeOwnFactor : renewRecoveryCodes;
    const outcome = await db.transaction<Outcome<string[] | undefined>>((tx) =>
      act(tx, visitor, visit.field('code'), browserOf(visit)),
    );
    if (isRefusal(outcome)) return show(visit, visitor, outcome);
    return outcome ? revealCodes(visit, outcome) : visit.redirect(href(FACTOR_PATH, { done: 'removed' }));
  });

  return [
    { path: FACTOR_PATH, get: signedIn(services, show), post: change },
    { path: ADD_FACTOR_PATH, get: mayAdd(showAdd), post: mayAdd(add) },
    { path: CODES_PATH, get: signedIn(services, showCodes) },
  ];
}
