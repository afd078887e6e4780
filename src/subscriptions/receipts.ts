/**
 * Receives events.
 *
 * The promise: an event that is acknowledged has a permanent receipt, and only the transaction that wrote the receipt
 * writes a record. Every batch takes its event ids in order and then its subscribers in order, so none deadlock.
 */
import { hash } from 'node:crypto';
import { isRefusal, type Outcome, type Refusal, refuse } from '../basics/refusals.ts';
import { columns, prepared, queryColumn } from '../db/sql.ts';
import type { Transaction } from '../db/transaction.ts';
import type { FetchEvent } from './events.ts';
import { addRecords } from './records.ts';

const READ_HISTORY = prepared('select hash, subscriber_id from subscription_keys where hash = any($1::text[])');

const INSERT_NEW_RECEIPTS = prepared(`
  insert into subscription_receipts (event_id, subscriber_id, fingerprint)
  select event_id, subscriber_id, decode(fingerprint, 'hex')
  from unnest($1::uuid[], $2::bigint[], $3::text[]) as sent (event_id, subscriber_id, fingerprint) order by event_id
  on conflict do nothing returning event_id`);

const FIND_CONFLICT = prepared(`
  select event_id from unnest($1::uuid[], $2::text[]) as sent (event_id, fingerprint)
  where decode(fingerprint, 'hex') <> (select fingerprint from subscription_receipts where event_id = sent.event_id)
  limit 1`);

interface Sent {
  readonly event: FetchEvent;
  readonly eventId: string;
  readonly fingerprint: string;
}

function conflict(eventId: string): Refusal {
  return refuse('invalid_request', {
    reason: 'event_conflict',
    detail: `The event ${eventId} has been seen before with other fields.`,
  });
}

function withoutRepeats(events: readonly FetchEvent[]): Outcome<Sent[]> {
  const byId = new Map<string, Sent>();
  for (const event of events) {
    const { eventId, keyHash, client, clientIp, userAgent, occurredAt } = event;
    const fingerprint = hash('sha256', JSON.stringify([keyHash, client, clientIp, userAgent, occurredAt]));
    if ((byId.get(eventId)?.fingerprint ?? fingerprint) !== fingerprint) return conflict(eventId);
    byId.set(eventId, { event, eventId, fingerprint });
  }
  return [...byId.values()];
}

/**
 * Returns the ids to acknowledge once the transaction has committed. A refusal must roll it back. The `unrecorded` events
 * get a receipt alone.
 */
export async function receiveEvents(
  tx: Transaction,
  recorded: readonly FetchEvent[],
  unrecorded: readonly FetchEvent[] = [],
): Promise<Outcome<string[]>> {
  const events = [...recorded, ...unrecorded];
  const sent = withoutRepeats(events);
  if (isRefusal(sent)) return sent;

  const history = await tx.query<{ hash: string; subscriber_id: number }>(READ_HISTORY, columns(events, ['keyHash']));
  const subscriberIds = new Map(history.map((key) => [key.hash, key.subscriber_id]));
  const known = sent.flatMap(({ event, eventId, fingerprint }) => {
    const subscriberId = subscriberIds.get(event.keyHash);
    return subscriberId === undefined ? [] : { event, eventId, fingerprint, subscriberId };
  });

  const inserted = await queryColumn(
    tx,
    INSERT_NEW_RECEIPTS,
    columns(known, ['eventId', 'subscriberId', 'fingerprint']),
  );
  const isNew = new Set(inserted);
  const others = sent.filter(({ eventId }) => !isNew.has(eventId));
  if (others.length > 0) {
    // A statement of its own, so that it sees the receipts for which the insert had to wait.
    const [found] = await queryColumn(tx, FIND_CONFLICT, columns(others, ['eventId', 'fingerprint']));
    if (found) return conflict(found);
  }

  addRecords(
    tx,
    known.filter(({ event, eventId }) => isNew.has(eventId) && !unrecorded.includes(event)),
  );
  return known.map(({ eventId }) => eventId);
}
