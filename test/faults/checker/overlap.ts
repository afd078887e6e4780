/** One holder at a time, both by what the servers promised and by what the real clients did. */
import { groupBy, trustedUntil } from './tenures.ts';

function* overlapsIn(spans) {
  for (const [lease, own] of groupBy(spans, ({ lease }) => lease)) {
    // The span that ends last, and the one that ends last among those of any other holder.
    let [latest, rival] = [];
    for (const span of own.sort((a, b) => a.from - b.from)) {
      const other = span.holder === latest?.holder ? rival : latest;
      if (other?.to > span.from) {
        yield `${span.holder} had ${lease} from ${span.from}, and ${other.holder} until ${other.to}`;
      }
      if (!latest || span.to > latest.to) [latest, rival] = [span, other];
      else if (span.holder !== latest.holder && !(rival?.to > span.to)) rival = span;
    }
  }
}

export function* overlaps({ granted }, { trust, pool: pools }) {
  const permits = granted.map((each) => ({
    lease: each.lease,
    holder: each.holder,
    from: each.start,
    to: trustedUntil(each),
  }));
  yield* overlapsIn([...permits, ...trust]);

  // With one holder to a seat, a pool is oversold only by having too many seats.
  const byPool = groupBy(granted, ({ pool }) => pool);
  for (const { pool, seats } of pools) {
    const { size } = new Set(byPool.get(pool)?.map(({ lease }) => lease));
    if (size > seats) yield `${pool} has ${seats} seats, and gave out ${size}`;
  }
}
