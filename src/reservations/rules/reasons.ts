/** Each `reason` of `lease_unavailable`, and its cause. docs/errors.md is made from them. */
export const UNAVAILABLE_REASONS = {
  held: 'Another lineage holds the key.',
  queued: 'A run ahead in the queue waits for the key, or the queue is full.',
  recovery: 'The database was recovered, and may have forgotten a holder, so for a time no key is granted.',
  job_unfinished: 'A job on the key has not ended.',
  draining: "The former holder's command has not stopped.",
  cleaning: "The key's bed has not been cleaned up after its last holder.",
  priority_too_high: "The `priority` is above the user's limit.",
  would_deadlock: 'The lineage would hold and wait at once.',
  closed: "The key's bed is under maintenance, quarantined, kept for other users or no longer in the inventory.",
  outside_space: 'The key lies in no space.',
  ttl_too_long: "The lease would outlast the space's `max_ttl_seconds`.",
  no_expiry: 'A `ttl_seconds` or a renewal was sent to a space with no limit.',
  not_holder: 'The lineage does not hold the key, perhaps because it expired or was force-released.',
  not_owner: 'The caller is neither the owner nor an admin, or the prefix is not registered.',
  not_held: 'A force release found the key free.',
  reason_required: 'The `reason` is missing or blank.',
  holder_changed: "The key's present lease was not taken by `expected_run`.",
  bad_prefix: 'The prefix is malformed, or is not strictly inside a space.',
  already_owned: 'The prefix is registered.',
  overlaps: 'A prefix above or below it is registered.',
  leases_held: 'Another user holds a key under the prefix.',
} as const;

export type UnavailableReason = keyof typeof UNAVAILABLE_REASONS;
