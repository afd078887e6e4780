/** What one server has been asked and has refused. The counts are plain numbers, which only a scrape turns into series. */
import { Counter, type Registry } from 'prom-client';
import type { RefusalCode } from '../basics/refusals.ts';

declare module 'fastify' {
  interface FastifyInstance {
    readonly traffic: Traffic;
  }
}

export class Traffic {
  readonly #requests = new Map<string, number>();
  readonly #refusals = new Map<RefusalCode, number>();

  /** Since this process started. */
  get refusals(): ReadonlyMap<RefusalCode, number> {
    return this.#refusals;
  }

  /** `route` is a pattern, never a URL, which could hold a key. */
  countRequest(route: string): void {
    this.#requests.set(route, (this.#requests.get(route) ?? 0) + 1);
  }

  countRefusal(code: RefusalCode): void {
    this.#refusals.set(code, (this.#refusals.get(code) ?? 0) + 1);
  }

  publish(metrics: Registry): void {
    const expose = (name: string, help: string, label: string, counts: ReadonlyMap<string, number>): Counter =>
      new Counter({
        name,
        help,
        labelNames: [label],
        registers: [metrics],
        collect() {
          this.reset();
          for (const [value, count] of counts) this.inc({ [label]: value }, count);
        },
      });
    // Prometheus sees no increase in a series' first sample, so those that alerts watch begin at zero.
    for (const code of ['server_error', 'overloaded', 'lease_expired', 'rate_limited'] as const) {
      this.#refusals.set(code, this.#refusals.get(code) ?? 0);
    }
    expose(
      'leasehold_requests_total',
      'Requests received, by `route`: a pattern such as `/api/v1/jobs/:id`, or `unknown`',
      'route',
      this.#requests,
    );
    expose(
      'leasehold_refusals_total',
      "Refusals sent, by their code in `error`. Of the OAuth endpoints' errors, only faults and overload count",
      'error',
      this.#refusals,
    );
  }
}
