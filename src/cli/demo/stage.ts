import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { Api } from '../../client/api.ts';
import { LeaseholdError } from '../../client/errors.ts';

interface Casting {
  readonly application_id?: string;
  /** What a person sees by signing in as this user. Only such a user has a password. */
  readonly part?: string;
}

/** What a story is told with. Everything in one happens through the real HTTP API. */
export class Stage {
  readonly url: string;
  readonly admin: Api;
  readonly signIns: { name: string; password: string; part: string }[] = [];
  readonly #ending = new AbortController();
  readonly ended: AbortSignal = this.#ending.signal;
  readonly #routines: Promise<void>[] = [];

  constructor(url: string, adminToken: string) {
    this.url = url;
    this.admin = new Api({ url, token: adminToken });
    setMaxListeners(100, this.ended);
  }

  chapter(title: string): void {
    console.log(`\n${this.#styled('bold', title)}`);
  }

  /** One step: what was done, and what the server made of it. */
  tell(action: string, result: string): void {
    console.log(`  ${action}\n      ${this.#styled('cyan', `→ ${result}`)}`);
  }

  /** Makes a user, and returns the API as that user. */
  async cast(name: string, role: string, scopes: string[], { application_id, part }: Casting = {}): Promise<Api> {
    const password = part && randomBytes(9).toString('hex');
    const { user_id } = await this.admin.call<{ user_id: string }>('POST', '/admin/users', {
      body: { name, role, password },
    });
    if (part && password) this.signIns.push({ name, password, part });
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

  pause(seconds: number): Promise<void> {
    return sleep(seconds * 1000, undefined, { signal: this.ended });
  }

  /** Until the end. A refusal is no fault: whoever is at the console may have taken the bed or the seat. */
  repeat(pauseSeconds: number, step: () => Promise<unknown>): void {
    const report = (error: unknown): void => {
      if (!this.ended.aborted && !(error instanceof LeaseholdError)) console.error(error);
    };
    const routine = async (): Promise<void> => {
      while (!this.ended.aborted) {
        await step().catch(report);
        await this.pause(pauseSeconds).catch(report);
      }
    };
    this.#routines.push(routine());
  }

  async end(): Promise<void> {
    this.#ending.abort();
    await Promise.all(this.#routines);
  }

  #styled(style: 'bold' | 'cyan', text: string): string {
    return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
  }
}
