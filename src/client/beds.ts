import type { Api, CallOptions } from './api.ts';
import { LeaseholdError } from './errors.ts';
import { type LeaseView, Reservations, type Run, type WaitOptions } from './reservations.ts';

export type Labels = Readonly<Record<string, string>>;

export interface Bed {
  readonly name: string;
  readonly labels: Labels;
  /** Each property is text as it was typed, or a list or mapping of such text. */
  readonly devices: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  readonly addresses: readonly string[];
}

export interface BedStatus extends Bed {
  readonly state: 'free' | 'held' | 'partly_held' | 'draining' | 'queued' | 'maintenance' | 'removed';
  readonly ownership: 'none' | 'yours' | 'other';
  readonly maintenance: { reason: string | null; stop_jobs: boolean } | null;
  readonly leases: LeaseView[];
}

export interface BedRun<Each extends Bed = Bed> extends Run {
  readonly beds: Each[];
  /** What was done or found, for a person. */
  readonly conclusion: string;
}

export interface BedOrder {
  readonly bed?: string;
  /** Only these devices or addresses of `bed`. */
  readonly devices?: readonly string[];
  /** `count` beds, by default one, that have all of these labels. */
  readonly need?: Labels;
  readonly count?: number;
  /** Further whole beds, and keys in any space, to be taken in the same run. */
  readonly beds?: readonly string[];
  readonly keys?: readonly string[];
  /** How long to queue. The default is not to. */
  readonly wait_seconds?: number;
  readonly label?: string;
  readonly predecessor?: string;
}

export interface Publication {
  readonly version: number;
  /** False for a dry run, and for the very file that is the latest version. */
  readonly published: boolean;
  readonly added: string[];
  readonly removed: string[];
  readonly changed: { name: string; changes: string[] }[];
  /** The removed and changed beds that someone holds. */
  readonly in_use: string[];
  readonly conclusion: string;
}

type Retrying = Pick<CallOptions, 'attempts' | 'idempotencyKey'>;

/** Finds, reserves and looks after test beds. A refusal is a `LeaseholdError`. */
export class Beds {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** For admins. `file` is the text of an inventory, in YAML or JSON. */
  publish(file: string, { dryRun = false } = {}): Promise<Publication> {
    return this.#api.call('PUT', '/admin/inventory', { body: { source: file }, query: { dry_run: dryRun } });
  }

  /** One page. With no `need`, your own beds come first. */
  search(
    query: { need?: Labels; limit?: number; cursor?: string } = {},
  ): Promise<BedRun<BedStatus> & { next_cursor: string | null }> {
    return this.#act('search', query);
  }

  facts(bed: string): Promise<BedRun<BedStatus>> {
    return this.#act('facts', { bed });
  }

  /** Resolves only once the beds are held. A wait that ends otherwise throws `wait_lapsed` or `wait_cancelled`. */
  async acquire(
    order: BedOrder,
    { signal, onWaiting, ...retrying }: WaitOptions<BedRun> & Retrying = {},
  ): Promise<BedRun> {
    signal?.throwIfAborted();
    // The signal is kept from this call: without its answer there would be no run to cancel.
    const started = await this.#act<BedRun>('acquire', order, retrying);
    const run = await new Reservations(this.#api).waitFor(started, { signal, onWaiting });
    if (run.status === 'done') return run;
    throw new LeaseholdError({ error: `wait_${run.status}`, detail: run.conclusion });
  }

  /** Every bed of the lineage of `predecessor`, or one bed of it, or one bed that any lineage of yours holds. */
  release(what: { predecessor?: string; bed?: string }, options?: Retrying): Promise<BedRun> {
    return this.#act('release', what, options);
  }

  register(bed: string): Promise<BedRun> {
    return this.#act('register', { bed });
  }

  unregister(bed: string, reason?: string): Promise<BedRun> {
    return this.#act('unregister', { bed, reason });
  }

  /** With `expected_run`, it is refused if the bed has changed hands since you looked. */
  forceRelease(
    order: { bed: string; reason: string; devices?: readonly string[]; expected_run?: string },
    options?: Retrying,
  ): Promise<BedRun> {
    return this.#act('force_release', order, options);
  }

  /** A reason of null ends the maintenance. */
  maintenance(order: { bed: string; reason: string | null; stop_jobs?: boolean }): Promise<BedRun> {
    return this.#act('maintenance', order);
  }

  #act<Answer>(action: string, body: object, options?: Retrying): Promise<Answer> {
    return this.#api.call('POST', `/beds/${action}`, { ...options, body });
  }
}
