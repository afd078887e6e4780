import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { Api } from './api.ts';
import { type BorrowedSeat, returnLoan, usableLoans } from './borrowed.ts';
import { type Clock, systemClock } from './clock.ts';
import { Credentials, signedOut } from './credentials.ts';
import { bestLicence, type Entitlement, type LicenseFilter, type Pool, passes, readLicences } from './entitlements.ts';
import { hasCode, LeaseholdError } from './errors.ts';
import { type Device, idOf, LeaseCalls, type SeatContext, type SeatName } from './lease-calls.ts';
import { Loan, readLoans } from './loan.ts';
import { OAuth } from './oauth.ts';
import { type ProofKey, Proofs } from './proofs.ts';
import type { RowOf } from './routes.ts';
import { Seat, type SeatOptions } from './seat.ts';
import { type SignInOptions, signIn } from './sign-in.ts';
import { FileStore, type Store } from './store.ts';

export interface LicenseClientOptions {
  /** The server's public address. It must be https, except on this computer. */
  readonly url: string;
  /** The application's `client_id`, which is no secret. */
  readonly clientId: string;
  /** What the customer sees in their list of devices. Nothing about the computer is sent unless it is given here. */
  readonly deviceName?: string;
  /** When this version was built. A licence with `updates_until` runs only a program that says so, and is no later. */
  readonly builtAt?: Date | string;
  /**
   * 1 to 20 public keys, from `leasehold proof-key list`. With these, only a lease that one of them has signed unlocks the
   * program, and any other ends the seat with `invalid_proof`.
   */
  readonly proofKeys?: readonly ProofKey[];
  /** The default is a `FileStore` at `leasehold-client/CLIENT_ID` in the user's data directory, such as `~/.local/share`. */
  readonly store?: Store;
  /** Makes every request, OAuth's too, in place of the global `fetch` and the WebSocket. For a proxy or your own certificates. */
  readonly fetch?: typeof fetch;
  /** For tests. The default is the system's. */
  readonly clock?: Clock;
}

export type Binding = RowOf<'GET /auth/bindings', 'bindings'>;

/** A loan that is found while the server is away does not say whether its licence is in grace. */
export type License = Entitlement | Pool | (BorrowedSeat & Partial<Pick<Entitlement, 'in_grace' | 'grace_until'>>);

export interface EnsureSignInOptions extends SignInOptions {
  /** Gives a licence key to sign in with, in place of the browser. To change keys, as when a licence has ended, call `signInWithKey`. */
  readonly askForKey?: () => string | Promise<string>;
}

const BRIEFLY = { attempts: 1, timeoutMs: 2000 };

function checkOptions({ url, clientId, builtAt }: LicenseClientOptions): void {
  if (builtAt !== undefined && !new Date(builtAt).toJSON())
    throw new TypeError(`builtAt must be a date, not ${builtAt}`);
  if (
    !URL.canParse(url) ||
    !/^(https:\/\/|http:\/\/(127\.0\.0\.1|\[::1\]|localhost)(:\d+)?\/)/.test(new URL(url).href)
  ) {
    throw new TypeError(`url must be an https address, or http on this computer, not ${url}`);
  }
  if (!clientId) throw new TypeError("clientId must be the application's client_id");
}

function defaultStore(clientId: string): Store {
  return new FileStore(join(envPaths('leasehold-client', { suffix: '' }).data, encodeURIComponent(clientId)));
}

/** A vendor's program, as one customer runs it on one device. */
export class LicenseClient {
  readonly #deviceName: string | undefined;
  readonly #builtAt: string | undefined;
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #oauth: OAuth;
  readonly #credentials: Credentials;
  readonly #api: Api;
  readonly #context: SeatContext;
  /** Each with the id of its authorization or pool. */
  readonly #seats = new Map<Seat, string>();
  #deviceId: string | undefined;

  constructor(options: LicenseClientOptions) {
    checkOptions(options);
    this.#deviceName = options.deviceName;
    this.#builtAt = options.builtAt === undefined ? undefined : new Date(options.builtAt).toISOString();
    this.#store = options.store ?? defaultStore(options.clientId);
    this.#clock = options.clock ?? systemClock;
    this.#oauth = new OAuth(options);
    this.#credentials = new Credentials(this.#oauth, this.#store);
    this.#api = new Api({
      url: options.url,
      fetch: options.fetch,
      clock: this.#clock,
      token: () => this.#credentials.accessToken(),
      renewToken: (refused) => this.#credentials.renew(refused),
    });
    const proofs = new Proofs(options.clientId, options.proofKeys);
    this.#context = { api: this.#api, clock: this.#clock, proofs, device: () => this.#device() };
  }

  /** For any other call as the customer, such as those that manage a pool. */
  get api(): Api {
    return this.#api;
  }

  /** Whether tokens are stored. It does not ask the server. */
  async isSignedIn(): Promise<boolean> {
    return (await this.#store.readTokens()) !== undefined;
  }

  /** Through the system browser. It waits for 15 minutes, and then throws `sign_in_timeout`. */
  signIn(options: SignInOptions = {}): Promise<void> {
    return signIn(this.#oauth, this.#store, this.#clock, options);
  }

  /** Needs no account and no browser. `key` is a code as the customer typed it, or a pool's key. A wrong one throws `invalid_grant`. */
  async signInWithKey(key: string): Promise<void> {
    await this.#store.writeTokens(await this.#oauth.redeemKey(key));
  }

  /** Asks the customer only if there is no sign-in that the server still accepts. With a loan, it does not ask the server. */
  async ensureSignedIn(options: EnsureSignInOptions = {}): Promise<void> {
    if ((await this.borrowedSeats()).length > 0 && (await this.isSignedIn())) return;
    try {
      await this.#api.call('GET /auth/entitlements', { query: { limit: 1 }, signal: options.signal });
    } catch (error) {
      if (!hasCode(error, 'signed_out')) throw error;
      await (options.askForKey ? this.signInWithKey(await options.askForKey()) : this.signIn(options));
    }
  }

  /** Stops the work, gives up the seats and loans, and forgets the tokens. `revoked` is false if the server could not be told. */
  async signOut(): Promise<{ revoked: boolean }> {
    await Promise.allSettled([...this.#seats.keys()].map((seat) => seat.close(signedOut())));
    for (const { seat } of await readLoans(this.#store.loans)) {
      await this.returnSeat(seat).catch((error: unknown) => {
        if (!(error instanceof LeaseholdError)) throw error;
      });
    }
    return { revoked: await this.#credentials.forget() };
  }

  /** Takes the code as the customer typed it. The same customer may activate it again. A pool's code gives the pool. */
  activate(code: string): Promise<Entitlement | Pool> {
    return this.#api.call('POST /authorizations/activate', { body: { code } });
  }

  /** Takes an invitation's link, as it was pasted. */
  joinPool(link: string): Promise<Pool> {
    const invitation = /lhi_[\w-]+/.exec(link)?.[0] ?? link;
    return this.#api.call('POST /auth/pools/join', { body: { invitation } });
  }

  /** A customer has one trial of a product. Asking again gives the same one, in its present status. */
  async startTrial(product_id: string): Promise<Entitlement> {
    const { device_id } = await this.#device();
    return this.#api.call('POST /authorizations/trial', { body: { product_id, device_id } });
  }

  /** All of the customer's own, ended ones too. They are for display: only a seat unlocks the program. */
  async entitlements(): Promise<Entitlement[]> {
    return (await readLicences(this.#api)).authorizations;
  }

  /** The pools of which the customer is a member, ended ones too. */
  async pools(): Promise<Pool[]> {
    return (await readLicences(this.#api)).pools;
  }

  /** The loans that can be used now. It does not ask the server. */
  borrowedSeats(): Promise<BorrowedSeat[]> {
    return usableLoans(this.#context, this.#store.loans);
  }

  /**
   * The best active licence, or undefined. In order of weight: it covers this build, this device can use it now, it is no
   * trial, its product has more features, this device has borrowed it, it is not a pool, and this device is bound to it.
   *
   * With a usable loan, the server has two seconds to answer, and otherwise the loan is the result.
   */
  async findLicense(filter: LicenseFilter = {}): Promise<License | undefined> {
    const loans = (await this.borrowedSeats()).filter((loan) => passes(loan, filter));
    const { device_id, built_at } = await this.#device();
    try {
      const licences = await readLicences(this.#api, device_id, loans.length > 0 ? BRIEFLY : {});
      const best = bestLicence(licences, { ...filter, builtAt: built_at, borrowed: loans.map(idOf) });
      return best ? { ...loans.find((loan) => idOf(loan) === idOf(best)), ...best } : loans[0];
    } catch (error) {
      if (loans[0] && error instanceof LeaseholdError) return loans[0];
      throw error;
    }
  }

  /** The devices that are bound to a licence. */
  async bindings({ authorization_id }: Pick<Entitlement, 'authorization_id'>): Promise<Binding[]> {
    const rows: Binding[] = [];
    for await (const row of this.#api.list('GET /auth/bindings', 'bindings', { query: { authorization_id } }))
      rows.push(row);
    return rows;
  }

  /** Frees a device's place, and stops the program there. */
  async unbind({ binding_id }: Pick<Binding, 'binding_id'>): Promise<void> {
    await this.#api.call('DELETE /auth/bindings/:binding_id', { params: { binding_id } });
  }

  /** Gets the seat, waiting if it is held, and runs `work` for as long as it can be kept. */
  holdSeat(name: SeatName & Partial<Pick<Pool, 'max_borrow_seconds'>>, options: SeatOptions): Seat {
    if (!name) throw new TypeError('holdSeat needs a licence. findLicense gives undefined when none is active.');
    const calls = new LeaseCalls(this.#context, name);
    // A product with a lower limit must not lock out the copies that were shipped with a higher one.
    const offlineSeconds = Math.min(options.offlineSeconds ?? 0, name.max_borrow_seconds ?? Infinity) || undefined;
    const seat: Seat = new Seat(
      calls,
      new Loan(calls, this.#store.loans, { ...options, offlineSeconds }),
      this.#clock,
      {
        ...options,
        onStatus: (status) => {
          if (status.state === 'ended') this.#seats.delete(seat);
          options.onStatus?.(status);
        },
      },
    );
    this.#seats.set(seat, idOf(name));
    return seat;
  }

  /**
   * Stops the work on a borrowed seat and ends the loan early. If the server cannot be told it rejects, and the loan is
   * unusable until the call is repeated. It throws `loan_in_use` if another process runs on the loan.
   */
  async returnSeat(name: SeatName): Promise<void> {
    await Promise.allSettled([...this.#seats].map(([seat, id]) => id === idOf(name) && seat.close()));
    await returnLoan(new LeaseCalls(this.#context, name), this.#store.loans);
  }

  async #device(): Promise<Device> {
    this.#deviceId ??= await this.#store.deviceId(randomUUID());
    return { device_id: this.#deviceId, device_name: this.#deviceName, built_at: this.#builtAt };
  }
}
