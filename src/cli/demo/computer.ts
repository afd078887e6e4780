import { randomUUID } from 'node:crypto';
import type { Api } from '../../client/api.ts';
import type { AnswerOf, BodyOf } from '../../client/routes.ts';

/** One copy of a licensed program, whose lease calls the demo makes one at a time. */
export class Computer {
  readonly #api: Api;
  readonly #name: string;
  #claim: BodyOf<'POST /auth/leases/release'>;

  constructor(api: Api, authorization_id: string, name: string) {
    this.#api = api;
    this.#name = name;
    this.#claim = { authorization_id, device_id: randomUUID(), instance_id: randomUUID(), lease_id: '', generation: 0 };
  }

  async acquire(): Promise<AnswerOf<'POST /auth/leases/acquire'>> {
    const { authorization_id, device_id, instance_id } = this.#claim;
    const lease = await this.#api.call('POST /auth/leases/acquire', {
      body: { authorization_id, device_id, instance_id, device_name: this.#name },
    });
    this.#claim = { ...this.#claim, lease_id: lease.lease_id, generation: lease.generation };
    return lease;
  }

  heartbeat = () => this.#api.call('POST /auth/leases/heartbeat', { body: this.#claim });
  release = () => this.#api.call('POST /auth/leases/release', { body: this.#claim });
  transfer = () => this.#api.call('POST /auth/leases/transfer', { body: this.#claim });
}
