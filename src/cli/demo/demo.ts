import { randomBytes } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { Api } from '../../client/api.ts';
import { LeaseholdError } from '../../client/errors.ts';
import type { BodyOf } from '../../client/routes.ts';

interface UserOptions {
  readonly application_id?: string;
  /** What a person sees by signing in as this user. Only such a user has a password. */
  readonly description?: string;
}

/** What the demo's parts share. All that they do goes through the real HTTP API. */
export class Demo {
  readonly url: string;
  readonly admin: Api;
  readonly signIns: { name: string; password: string; description: string }[] = [];
  readonly #ending = new AbortController();
  readonly ended: AbortSignal = this.#ending.signal;
  readonly #loops: Promise<void>[] = [];

  constructor(url: string, adminToken: string) {
    this.url = url;
    this.admin = new Api({ url, token: adminToken });
    setMaxListeners(100, this.ended);
  }

  printHeading(title: string): void {
    console.log(`\n${this.#styled('bold', title)}`);
  }

  /** One step: what was done, and what the server made of it. */
  printStep(action: string, result: string): void {
    console.log(`  ${action}\n      ${this.#styled('cyan', `→ ${result}`)}`);
  }

  /** Makes a user, and returns the API as that user. */
  async createUser(
    name: string,
    role: BodyOf<'POST /admin/users'>['role'],
    scopes: BodyOf<'POST /admin/tokens'>['scopes'],
    { application_id, description }: UserOptions = {},
  ): Promise<Api> {
    const password = description && randomBytes(9).toString('hex');
    const { user_id } = await this.admin.call('POST /admin/users', {
      body: { name, role, password },
    });
    if (description && password) this.signIns.push({ name, password, description });
    const { access_token } = await this.admin.call('POST /admin/tokens', {
      body: { user_id, scopes, application_id, name: 'demo' },
    });
    return new Api({ url: this.url, token: access_token });
  }

  /** The refusal that a call must get. */
  async expectRefusal(call: Promise<unknown>): Promise<LeaseholdError> {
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
    const loop = async (): Promise<void> => {
      while (!this.ended.aborted) {
        await step().catch(report);
        await this.pause(pauseSeconds).catch(report);
      }
    };
    this.#loops.push(loop());
  }

  async end(): Promise<void> {
    this.#ending.abort();
    await Promise.all(this.#loops);
  }

  #styled(style: 'bold' | 'cyan', text: string): string {
    return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
  }
}
