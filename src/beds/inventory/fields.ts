/** The fields that a bed may have in an inventory file, and their limits. docs/inventory.md is made from them. */
export const MAX_KEYS_IN_BED = 100;
export const MAX_LABELS = 100;
export const MAX_LABEL_LENGTH = 255;
/** Two of these, and the fixed parts, fit in a key. */
export const MAX_NAME_LENGTH = 120;
export const MAX_USERS = 1000;
/** A holder must fit a few check-ins and its grace into this time. */
export const SHORTEST_RECLAIM_SECONDS = 5;

export const BED_FIELDS = {
  labels: `What \`--need\` and \`--match\` select by, exactly and with letter case. A bed has up to ${MAX_LABELS},
    each with a value of up to ${MAX_LABEL_LENGTH} characters.`,
  devices: `Each device's properties, which are handed to whoever reserves it. Every member can read them, so keep
    secrets out. A device is reserved as the key \`bed/BED/device/NAME\`. A bed has 1 to ${MAX_KEYS_IN_BED} devices and
    addresses in all.`,
  addresses: 'A list of addresses that go with the bed. One is reserved as the key `bed/BED/address/ADDRESS`.',
  cleanup: `\`{executor, timeout}\`. After every holder, however it ended, the bed is \`cleaning\` until this job
    succeeds. Waiters keep their places. If parts of the bed have other holders, the job waits for the last. The bed is
    quarantined if the job fails or has not ended after \`timeout\`, by default \`1h\`.`,
  check: `\`{executor, every, timeout}\`. This job runs once the bed is published and then at the interval \`every\`,
    while nobody holds the bed or waits for it and it is not under maintenance. It quarantines the bed as a clean-up
    does, and reopens it when it passes.`,
  reclaim_after: `A \`leasehold run\` that has been silent this long (${SHORTEST_RECLAIM_SECONDS} s or more) is
    force-released, and the log says so. The time is fixed at the grant. A run that cannot reach the server kills its
    command before then. No other holder is reclaimed, unless it asks with \`accept_reclaim\`.`,
  access: `A list of up to ${MAX_USERS} users. Only they, the owner and admins get the bed or can claim it. Others see
    it as \`restricted\`.`,
} as const;
