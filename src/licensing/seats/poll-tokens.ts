/** What can end a token while its call waits. It authenticates nobody: each decision checks the token for itself. */
import { Batcher } from '../../db/batcher.ts';
import { prepared, type Sql } from '../../db/sql.ts';

export interface TokenLife {
  /** Its user and application, under whose ids a loss of rights is published. */
  readonly topics: string[];
  readonly expiresAt: number | null;
}

const READ_LIVES = prepared(`
  select hash, array_remove(array[user_id, application_id]::text[], null) as topics, epoch_ms(expires_at) as "expiresAt"
  from tokens where hash = any($1)`);

/** Reads for many calls at once. A token that is not stored has no topics and no end. */
export function tokenLifeReader(sql: Sql, maxPending: number): (tokenHash: string) => Promise<TokenLife> {
  const batcher = new Batcher<string, TokenLife>({
    maxPending,
    callerOf: (tokenHash) => tokenHash,
    async run(hashes) {
      const rows = await sql.query<TokenLife & { hash: string }>(READ_LIVES, [hashes]);
      const lives = new Map(rows.map((row) => [row.hash, row]));
      return hashes.map((hash) => lives.get(hash) ?? { topics: [], expiresAt: null });
    },
  });
  return (tokenHash) => batcher.submit(tokenHash);
}
