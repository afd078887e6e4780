/** A sign-in that waits for the customer, while the helper goes on answering. */
import { LeaseholdError } from '../client/errors.ts';
import type { LicenseClient, SignInOptions } from '../client/index.ts';
import { printAddress } from '../client/sign-in.ts';

export class BrowserSignIn {
  readonly #client: LicenseClient;
  #current: { readonly cancel: AbortController; url?: string } | undefined;

  constructor(client: LicenseClient) {
    this.#client = client;
  }

  /** The address for the customer to open, while a sign-in waits. */
  get url(): string | undefined {
    return this.#current?.url;
  }

  async run({ openBrowser = true, switchAccount = false }): Promise<void> {
    this.cancel();
    const attempt: { cancel: AbortController; url?: string } = { cancel: new AbortController() };
    this.#current = attempt;
    const options: SignInOptions = {
      signal: attempt.cancel.signal,
      openBrowser: openBrowser ? undefined : () => {},
      showAddress(url) {
        attempt.url = url;
        if (openBrowser) printAddress(url);
      },
    };
    try {
      await (switchAccount
        ? this.#client.signIn({ ...options, prompt: 'login' })
        : this.#client.ensureSignedIn(options));
    } finally {
      attempt.url = undefined;
    }
  }

  cancel(): void {
    this.#current?.cancel.abort(new LeaseholdError({ error: 'closed', detail: 'The sign-in was cancelled.' }));
  }
}
