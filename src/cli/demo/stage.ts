import { styleText } from 'node:util';
import { Api } from '../../client/api.ts';
import { LeaseholdError } from '../../client/errors.ts';

/** What a story is told with. Everything in one happens through the real HTTP API. */
export class Stage {
  readonly url: string;
  readonly admin: Api;

  constructor(url: string, adminToken: string) {
    this.url = url;
    this.admin = new Api({ url, token: adminToken });
  }

  chapter(title: string): void {
    console.log(`\n${this.#styled('bold', title)}`);
  }

  /** One step: what was done, and what the server made of it. */
  tell(action: string, result: string): void {
    console.log(`  ${action}\n      ${this.#styled('cyan', `→ ${result}`)}`);
  }

  /** Makes a user, and returns the API as that user. */
  async cast(name: string, role: string, scopes: string[], application_id?: string): Promise<Api> {
    const { user_id } = await this.admin.call<{ user_id: string }>('POST', '/admin/users', { body: { name, role } });
    const { access_token } = await this.admin.call<{ access_token: string }>('POST', '/admin/tokens', {
      body: { user_id, scopes, application_id, name: 'demo' },
    });
    return new Api({ url: this.url, token: access_token });
  }

  /** The refusal that a call must get. */
  async refusal(call: Promise<unknown>): Promise<LeaseholdError> {
    const outcome = await call.catch((error: unknown) => error);
    if (outcome instanceof LeaseholdError && !outcome.transient) return outcome;
    throw outcome instanceof Error ? outcome : new Error('A call that should have been refused went through.');
  }

  #styled(style: 'bold' | 'cyan', text: string): string {
    return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
  }
}
