/** Each way in which a rule refuses a run, in words. None names a user. */
import { type Refusal, refuse } from '../../basics/refusals.ts';
import type { UnavailableReason } from './reasons.ts';

const WAIT = 'Try again later, or join the queue with wait_seconds (--wait).';

/** `name` is the key or prefix, and `fact` is whatever else the sentence needs. */
const WORDING: Record<UnavailableReason, (name: string, fact: string) => [detail: string, fix: string]> = {
  held: (name) => [`${name} is held by another run, and a key has one holder.`, WAIT],
  queued: (name) => [
    `Another run waits for ${name}, and the queue goes by priority and then first come, first served.`,
    WAIT,
  ],
  recovery: (name, until) => [
    `The database was recovered, and may have forgotten a holder of ${name}, so no key is granted before ${until}.`,
    WAIT,
  ],
  job_unfinished: (name, job) => [
    `${name} has an unfinished job, ${job}, and does not change hands until that has ended.`,
    `A release here cannot stop job ${job} on its executor. Wait for it to end, or ask the owner or an admin to run ` +
      `"leasehold job status ${job}" and, once it is known to have stopped, "leasehold job dispose ${job}".`,
  ],
  draining: (name) => [`${name} is free, but its former holder's command has not stopped yet.`, WAIT],
  cleaning: (name) => [`${name} is given to nobody until it has been cleaned up after its last holder.`, WAIT],
  priority_too_high: (_, limit) => [
    `You may ask for a priority of up to ${limit}.`,
    'Ask for less, or have an admin run: leasehold lease set-priority-limit USER N',
  ],
  ttl_too_long: (name, seconds) => [
    `A lease on ${name} lasts at most ${seconds} s from its grant, renewals included.`,
    'Ask for less time, or release the key and acquire it again.',
  ],
  no_expiry: (name) => [
    `Leases under this prefix do not expire, so there is nothing to renew: ${name} is held until it is released.`,
    'Leave out ttl_seconds and renewals, and release the key when the work is done.',
  ],
  outside_space: (name) => [
    `${name} lies in no space, and every key must.`,
    'Check the spelling against "leasehold space list", or ask an admin to declare a space.',
  ],
  closed: (name, why) => [
    `${name} is closed to new leases${why ? `: ${why}` : '.'}`,
    'Choose another, or ask its owner or an admin when it will open.',
  ],
  would_deadlock: (_, what) => [
    `This run joins a lineage that ${what}. Holding and waiting at once could deadlock.`,
    'Ask for everything in one run, such as the outermost "leasehold run". Or first release the keys, or cancel the wait.',
  ],
  not_holder: (name) => [
    `This lineage does not hold ${name}, and only the holder may renew or release a key.`,
    'Name the run that acquired it as predecessor. If you did, the lease has ended: acquire it again.',
  ],
  not_owner: (name) => [
    `${name} is not registered to you, and only its owner or an admin may do this.`,
    'Ask its owner or an admin. "leasehold lease list" shows what is registered.',
  ],
  not_held: (name) => [`${name} is not held, so there is no lease to take away.`, 'Leave this key out.'],
  reason_required: (name) => [
    `This change to ${name} needs a reason, which goes into the action log.`,
    'Give a reason that is not blank.',
  ],
  holder_changed: (name, run) => [
    `${name} is now held by ${run}, which is not the expected run.`,
    'Look at the lease again before you take it from its new holder.',
  ],
  bad_prefix: (name, problem) => [
    `The prefix ${JSON.stringify(name)} ${problem}.`,
    'Give a prefix that ends in / and lies strictly inside a space. See: leasehold space list',
  ],
  already_owned: (name) => [
    `${name} is already registered, and the first to register a prefix owns it.`,
    'Ask its owner to unregister it, or an admin to assign it to you.',
  ],
  overlaps: (name, other) => [
    `${name} overlaps ${other}, and registered prefixes never contain one another.`,
    `Choose another prefix, or have ${other} unregistered first.`,
  ],
  leases_held: (name, key) => [
    `Someone else holds ${key}, and the registration of ${name} does not change under a holder.`,
    'Wait for the release. An owner or an admin can force-release first, and an admin can assign the prefix.',
  ],
};

export function unavailable(reason: UnavailableReason, name: string, fact: string | number | null = ''): Refusal {
  const [detail, fix] = WORDING[reason](name, `${fact ?? ''}`);
  return refuse('lease_unavailable', { reason, detail, fix });
}

export const RETRYABLE: readonly unknown[] = ['held', 'queued', 'job_unfinished', 'draining', 'cleaning', 'recovery'];

/** Whether waiting may help. */
export function isRetryable({ fields: { reason } }: Refusal): boolean {
  return RETRYABLE.includes(reason);
}
