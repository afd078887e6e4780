/**
 * Whose token each is, which a batch must know to name the rows that it locks. A token never changes its user, so this
 * cannot go stale. It authenticates nobody: each batch reads its tokens for itself.
 */
import type { Sql } from '../db/sql.ts';
import { readCallers } from '../identity/callers.ts';
import type { Settings } from '../settings/settings.ts';

const MAX_REMEMBERED = 50_000;

export class TokenUsers {
  readonly #settings: Settings;
  readonly #userIds = new Map<string, string>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  known(tokenHash: string): string | undefined {
    return this.#userIds.get(tokenHash);
  }

  /** Costs a round trip only if a token is new to this server. The answer holds until the next call. */
  async read(sql: Sql, requests: readonly { tokenHash: string }[]): Promise<ReadonlyMap<string, string>> {
    if (requests.every(({ tokenHash }) => this.#userIds.has(tokenHash))) return this.#userIds;
    const callers = await readCallers(sql, this.#settings, requests);
    if (this.#userIds.size >= MAX_REMEMBERED) this.#userIds.clear();
    for (const [tokenHash, { userId }] of callers) this.#userIds.set(tokenHash, userId);
    return this.#userIds;
  }
}
