import { type Clock, sleep } from './clock.ts';
import { LeaseholdError } from './errors.ts';
import { openLoopback } from './loopback.ts';
import { newChecks, type OAuth } from './oauth.ts';
import type { Store } from './store.ts';

export interface SignInOptions {
  /**
   * Shows the address in the system browser. In Electron, pass `shell.openExternal`. If yours fails and there is no
   * `showAddress`, the sign-in throws `browser_failed`.
   */
  readonly openBrowser?: (url: string) => unknown;
  /** Shows the address for the customer to open, since a browser can fail unnoticed. Without `openBrowser`, the default prints it. */
  readonly showAddress?: (url: string) => void;
  /** A loopback redirect of the application. The default is `http://127.0.0.1/callback`. With no port, or a taken one, any free port is used. */
  readonly redirectUri?: string;
  /** `login` asks for the password even if the browser remembers someone, so that the account can be changed. */
  readonly prompt?: 'login';
  /** Cancels the sign-in. */
  readonly signal?: AbortSignal;
}

/** Nothing tells the program that the tab was closed. */
const BROWSER_TIMEOUT_MS = 15 * 60_000;

async function openSystemBrowser(url: string): Promise<unknown> {
  const { default: open } = await import('open');
  return open(url);
}

export const printAddress = (url: string): void =>
  console.error(`Sign in in your browser. If none opens, go to:\n${url}`);

/** A customer who has been shown the address can still sign in when the browser fails. */
async function showSignIn(url: string, { openBrowser, showAddress }: SignInOptions): Promise<void> {
  const show = showAddress ?? (openBrowser ? undefined : printAddress);
  show?.(url);
  try {
    await (openBrowser ?? openSystemBrowser)(url);
  } catch (cause) {
    if (show) return;
    const detail = `The browser could not be opened: ${cause instanceof Error ? cause.message : cause}`;
    throw new LeaseholdError({ error: 'browser_failed', detail }, undefined, { cause });
  }
}

export async function signIn(oauth: OAuth, store: Store, clock: Clock, options: SignInOptions): Promise<void> {
  const { redirectUri = 'http://127.0.0.1/callback', prompt, signal } = options;
  const checks = newChecks();
  const loopback = await openLoopback(redirectUri, checks.expectedState);
  const waiting = new AbortController();
  const cancel = (): void => waiting.abort(signal?.reason);
  signal?.addEventListener('abort', cancel);
  let message = 'Sign-in did not succeed. Return to the program to try again.';
  try {
    const url = await oauth.authorizationUrl(loopback.redirectUri, checks, prompt);
    signal?.throwIfAborted();
    const returnedTo = await Promise.race([
      loopback.returned,
      // Only its failure counts: an opener may not resolve until the browser is closed.
      showSignIn(url.href, options).then(() => loopback.returned),
      sleep(clock, BROWSER_TIMEOUT_MS, waiting.signal),
    ]);
    if (!returnedTo) throw new LeaseholdError({ error: 'sign_in_timeout', detail: 'The browser did not come back.' });
    await store.writeTokens(await oauth.redeem(returnedTo, checks));
    message = 'You are signed in. Close this tab and return to the program.';
  } finally {
    signal?.removeEventListener('abort', cancel);
    waiting.abort();
    loopback.close(message);
  }
}
