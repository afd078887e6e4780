import type { Api, CallOptions } from './api.ts';
import { LeaseholdError } from './errors.ts';
import { Reservations, type Run, type WaitOptions } from './reservations.ts';
import type { AnswerOf, BodyOf, RowOf } from './routes.ts';

export type Bed = RowOf<'GET /admin/inventory', 'beds'>;
export type Labels = Readonly<Bed['labels']>;
export type BedStatus = RowOf<'POST /beds/search', 'beds'>;
export type BedRun = AnswerOf<'POST /beds/acquire'>;
export type BedRequest = BodyOf<'POST /beds/acquire'>;
export type Publication = AnswerOf<'PUT /admin/inventory'>;

type Retrying = Pick<CallOptions, 'attempts' | 'idempotencyKey'>;

/** Finds, reserves and looks after test beds. A refusal is a `LeaseholdError`. */
export class Beds {
  readonly #api: Api;

  constructor(api: Api) {
    this.#api = api;
  }

  /** For admins. `file` is the text of an inventory, in YAML or JSON. */
  publish(file: string, { dryRun = false } = {}): Promise<Publication> {
    return this.#api.call('PUT /admin/inventory', { body: file, query: { dry_run: dryRun } });
  }

  /** One page. With no `need`, your own beds come first. */
  search(body: BodyOf<'POST /beds/search'> = {}): Promise<AnswerOf<'POST /beds/search'>> {
    return this.#api.call('POST /beds/search', { body });
  }

  facts(bed: string): Promise<AnswerOf<'POST /beds/facts'>> {
    return this.#api.call('POST /beds/facts', { body: { bed } });
  }

  /** Resolves only once the beds are held. A wait that ends otherwise throws `wait_lapsed` or `wait_cancelled`. */
  async acquire(
    body: BedRequest,
    { signal, onWaiting, ...retrying }: WaitOptions<BedRun> & Retrying = {},
  ): Promise<BedRun> {
    signal?.throwIfAborted();
    // The signal is kept from this call: without its answer there would be no run to cancel.
    const started = await this.#api.call('POST /beds/acquire', { ...retrying, body });
    // A poll's answer may be any run, so its type leaves `beds` and `conclusion` optional.
    const withReport = ({ beds = [], conclusion = '', ...run }: Run): BedRun => ({ ...run, beds, conclusion });
    const waiting = { signal, onWaiting: (run: Run) => onWaiting?.(withReport(run)) };
    const run = withReport(await new Reservations(this.#api).waitFor(started, waiting));
    if (run.status === 'done') return run;
    throw new LeaseholdError({ error: `wait_${run.status}`, detail: run.conclusion });
  }

  /** Every bed of the lineage of `predecessor`, or one bed of it, or one bed that any lineage of yours holds. */
  release(body: BodyOf<'POST /beds/release'>, options?: Retrying): Promise<BedRun> {
    return this.#api.call('POST /beds/release', { ...options, body });
  }

  register(bed: string): Promise<BedRun> {
    return this.#api.call('POST /beds/register', { body: { bed } });
  }

  unregister(bed: string, reason?: string): Promise<BedRun> {
    return this.#api.call('POST /beds/unregister', { body: { bed, reason } });
  }

  /** With `expected_run`, it is refused if the bed has changed hands since you looked. */
  forceRelease(body: BodyOf<'POST /beds/force_release'>, options?: Retrying): Promise<BedRun> {
    return this.#api.call('POST /beds/force_release', { ...options, body });
  }

  /** Quarantines a bed that you hold or own. */
  report(body: BodyOf<'POST /beds/report'>, options?: Retrying): Promise<BedRun> {
    return this.#api.call('POST /beds/report', { ...options, body });
  }

  /** A reason of null ends the maintenance, and any quarantine. */
  maintenance(body: BodyOf<'POST /beds/maintenance'>): Promise<BedRun> {
    return this.#api.call('POST /beds/maintenance', { body });
  }
}
