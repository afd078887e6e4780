/** Once a revocation is answered its holder is renewed no more and fails the fence check. Until it is sent, it has no effect. */
export function* ignoredRevocations({ byHolder }, { revocation: revocations }) {
  for (const { op, holder, lease, sent, ended, outcome, passedFence } of revocations) {
    const { permits = [], refusals = [] } = byHolder.get(holder) ?? {};
    const early = refusals.find((refusal) => refusal.ended < sent);
    if (early) yield `${holder} got ${early.outcome} at ${early.ended}, before its ${op} was sent`;
    if (outcome !== 'ok') continue;
    const late = permits.find((permit) => Math.max(permit.sent, permit.at) > ended);
    if (late) yield `${holder} was renewed on ${lease} at ${late.at}, after its ${op} was answered at ${ended}`;
    if (passedFence) yield `${holder} passed the fence check of ${lease} after its ${op}`;
  }
}
