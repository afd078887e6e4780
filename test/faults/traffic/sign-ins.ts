/** People who sign in through the vendor's provider, which calls them all by a few changing names, and come back later. */
import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { formBrowser } from '../../support/form-browser.ts';
import { declareProvider } from '../../support/provider.ts';

const NAMES = ['staff', 'staff-member', 'staffer'];
/** Everyone picks from the latest few subjects, so that first arrivals race. */
const NEW_SUBJECT_MS = 1500;
const ANSWER_MS = 10_000;

export async function signInTraffic(scope, rig, history) {
  const provider = await declareProvider(scope, rig);
  const signedIn = [];
  const startedAt = Date.now();

  async function arrive(subject) {
    const browser = formBrowser(rig.url);
    const page = await provider.signIn(subject, browser).catch(() => undefined);
    // The cookie is the acknowledgement, whatever becomes of the page after it.
    const secret = browser.cookies.get('leasehold_sign_in')?.split('=')[1];
    if (!secret) return { outcome: page?.status < 500 ? 'refused' : 'unknown' };
    signedIn.push({ subject, browser });
    return { outcome: 'ok', cookie: hash('sha256', secret, 'base64url') };
  }

  async function comeBack(browser) {
    const page = await browser.open('/linked-accounts').catch(() => undefined);
    if (page?.url.pathname === '/sign-in') return { outcome: 'signed_out' };
    if (page?.status !== 200) return { outcome: 'unknown' };
    return { outcome: 'ok', account: /sign in as <strong>(.*?)</.exec(page.text)[1] };
  }

  async function record(op, subject, send) {
    const sent = Date.now();
    const answer = await Promise.race([send(), sleep(ANSWER_MS, { outcome: 'unknown' }, { ref: false })]);
    history.add({ kind: 'signIn', op, subject, sent, ...answer, ended: Date.now() });
  }

  return async (_caller, random) => {
    const subject = `${Math.floor((Date.now() - startedAt) / NEW_SUBJECT_MS) + random.below(2)}`;
    provider.people[subject] = { preferred_username: random.pick(NAMES) };
    await record('arrive', subject, () => arrive(subject));
    for (const earlier of [signedIn.at(-1), random.pick(signedIn)]) {
      if (earlier) await record('return', earlier.subject, () => comeBack(earlier.browser));
    }
  };
}
