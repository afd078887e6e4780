/**
 * The tokens of one installation. They are read from the store for every request, since another window may have
 * rotated them, and are refreshed when the server refuses one, so no clock is involved.
 */
import { hasCode, LeaseholdError } from './errors.ts';
import type { OAuth } from './oauth.ts';
import type { Store, Tokens } from './store.ts';

export function signedOut(): LeaseholdError {
  return new LeaseholdError({ error: 'signed_out', detail: 'Nobody is signed in.', fix: 'Sign in.' });
}

export class Credentials {
  readonly #oauth: OAuth;
  readonly #store: Store;
  #renewal: Promise<void> | undefined;

  constructor(oauth: OAuth, store: Store) {
    this.#oauth = oauth;
    this.#store = store;
  }

  async accessToken(): Promise<string> {
    const tokens = await this.#store.readTokens();
    if (!tokens) throw signedOut();
    return tokens.access_token;
  }

  /** Callers who arrive together share one refresh. */
  renew(refused: string): Promise<void> {
    this.#renewal ??= this.#replace(refused).finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /** Resolves to whether the server was told. The tokens are gone from the store in any case. */
  async forget(): Promise<boolean> {
    await this.#renewal?.catch(() => {});
    const tokens = await this.#store.readTokens();
    await this.#store.writeTokens(undefined);
    if (!tokens) return true;
    return this.#oauth.revoke(tokens.refresh_token ?? tokens.access_token).then(
      () => true,
      () => false,
    );
  }

  async #replace(refused: string): Promise<void> {
    const stored = await this.#store.readTokens();
    if (stored?.access_token !== refused) return;
    const fresh = await this.#refresh(stored);
    // What another window has stored meanwhile, by a refresh, a sign-in or a sign-out, is kept.
    if ((await this.#store.readTokens())?.access_token === refused) await this.#store.writeTokens(fresh);
  }

  /** Undefined when the sign-in is over. Only the server's `invalid_grant` shows that. */
  async #refresh({ refresh_token }: Tokens): Promise<Tokens | undefined> {
    try {
      return refresh_token ? await this.#oauth.refresh(refresh_token) : undefined;
    } catch (error) {
      if (hasCode(error, 'invalid_grant')) return undefined;
      throw error;
    }
  }
}
