/** Turns the API's envelopes into the fields of a history's records. No envelope means that no answer came. */
const time = (text) => (text ? Date.parse(text) : undefined);

export function outcomeOf(envelope) {
  if (envelope?.code === 0) return 'ok';
  return envelope?.code < 50_000 ? (envelope.reason ?? envelope.error) : 'unknown';
}

export function seatRecord(op, { authorization_id, pool_id, device_id, instance_id }, sent, envelope) {
  const data = envelope?.data ?? envelope;
  return {
    kind: 'seat',
    op,
    lease: authorization_id ?? data?.authorization_id,
    pool: pool_id,
    holder: instance_id,
    target: data?.status === 'transfer_pending' ? device_id : undefined,
    sent,
    ended: Date.now(),
    outcome: outcomeOf(envelope),
    generation: data?.generation,
    at: time(data?.server_time),
    until: time(data?.expires_at ?? data?.retry_after),
  };
}
