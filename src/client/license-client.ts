import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { Api, path } from './api.ts';
import { type Clock, systemClock } from './clock.ts';
import { Credentials, signedOut } from './credentials.ts';
import { hasCode } from './errors.ts';
import { type Device, LeaseCalls, type SeatName } from './lease-calls.ts';
import { OAuth } from './oauth.ts';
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
  /** The default is a `FileStore` in the user's data directory. */
  readonly store?: Store;
  readonly fetch?: typeof fetch;
  readonly clock?: Clock;
}

/** What the customer has bought. It is for display: only a seat unlocks the program. */
export interface Entitlement {
  readonly authorization_id: string;
  readonly application_id: string;
  readonly auth_type: 'device' | 'account';
  readonly status: 'active' | 'disabled' | 'cancelled' | 'refunded' | 'expired';
  readonly starts_at: string;
  readonly expires_at: string | null;
  readonly perpetual: boolean;
  readonly all_future_updates: boolean;
}

export interface Binding {
  readonly binding_id: string;
  readonly device_name: string | null;
  readonly last_used_at: string;
  readonly running: boolean;
}

function checkOptions({ url, clientId }: LicenseClientOptions): void {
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
  readonly #store: Store;
  readonly #clock: Clock;
  readonly #oauth: OAuth;
  readonly #credentials: Credentials;
  readonly #api: Api;
  readonly #seats = new Set<Seat>();
  #deviceId: string | undefined;

  constructor(options: LicenseClientOptions) {
    checkOptions(options);
    this.#deviceName = options.deviceName;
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
  }

  /** Whether tokens are stored. It does not ask the server. */
  async isSignedIn(): Promise<boolean> {
    return (await this.#store.readTokens()) !== undefined;
  }

  signIn(options: SignInOptions = {}): Promise<void> {
    return signIn(this.#oauth, this.#store, this.#clock, options);
  }

  /** Opens the browser only if there is no sign-in that the server still accepts. */
  async ensureSignedIn(options: SignInOptions = {}): Promise<void> {
    try {
      await this.#api.call('GET', '/auth/entitlements', { query: { limit: 1 }, signal: options.signal });
    } catch (error) {
      if (!hasCode(error, 'signed_out')) throw error;
      await this.signIn(options);
    }
  }

  /** Stops the work, releases the seats and forgets the tokens. `revoked` is false if the server could not be told. */
  async signOut(): Promise<{ revoked: boolean }> {
    await Promise.allSettled([...this.#seats].map((seat) => seat.close(signedOut())));
    return { revoked: await this.#credentials.forget() };
  }

  /** Takes the code as the customer typed it. The same customer may activate it again. */
  activate(code: string): Promise<Entitlement> {
    return this.#api.call('POST', '/authorizations/activate', { body: { code } });
  }

  /** All of them, dead ones too. */
  entitlements(): Promise<Entitlement[]> {
    return this.#list('/auth/entitlements', 'authorizations');
  }

  /** The newest entitlement that is active and has a seat. */
  async findLicense(): Promise<Entitlement | undefined> {
    return (await this.entitlements()).find(({ status, auth_type }) => status === 'active' && auth_type === 'device');
  }

  bindings({ authorization_id }: SeatName): Promise<Binding[]> {
    return this.#list('/auth/bindings', 'bindings', { authorization_id });
  }

  /** Frees a device's place, and stops the program there. */
  async unbind({ binding_id }: Pick<Binding, 'binding_id'>): Promise<void> {
    await this.#api.call('DELETE', path`/auth/bindings/${binding_id}`);
  }

  /** Gets the seat, waiting if it is held, and runs `work` for as long as it can be kept. */
  holdSeat(name: SeatName, options: SeatOptions): Seat {
    const seat: Seat = new Seat(new LeaseCalls(this.#api, name, () => this.#device()), this.#clock, {
      ...options,
      onStatus: (status) => {
        if (status.state === 'ended') this.#seats.delete(seat);
        options.onStatus?.(status);
      },
    });
    this.#seats.add(seat);
    return seat;
  }

  async #device(): Promise<Device> {
    this.#deviceId ??= await this.#store.deviceId(randomUUID());
    return { device_id: this.#deviceId, device_name: this.#deviceName };
  }

  async #list<Row>(route: string, field: string, query?: Record<string, string>): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const row of this.#api.list<Row>(route, field, query)) rows.push(row);
    return rows;
  }
}
