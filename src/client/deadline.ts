/**
 * How long a lease may be trusted. Pure: time is an argument.
 *
 * The server's times are only ever subtracted from each other, and so are the device's, so neither clock need be right.
 * A lease's life is counted from before the server can have granted it, by whichever clock has counted more.
 * This fails if a sleep is hidden by setting the wall clock back unseen: during it, or in steps like drift.
 * The time between two runs of a program is such a sleep.
 */
import type { AnswerOf } from './routes.ts';

/** The client stops this long before the server would give the seat to another. A short lock has a shorter margin. */
export const MARGIN_MS = 2000;
/** Clocks that disagree by less than this share of the margin are drifting, not jumping. That could hide as much sleep. */
export const DRIFT_SHARE = 1 / 2;
/** A long loan's margin is this share of it, which covers a clock that runs slow by 100 parts in a million. */
const MARGIN_SHARE = 1 / 5000;

export interface Instant {
  readonly monotonicMs: number;
  readonly wallMs: number;
}

export type LeaseTerms = Pick<
  AnswerOf<'POST /auth/leases/heartbeat'>,
  'server_time' | 'expires_at' | 'heartbeat_after_seconds'
>;

/** What one run of a program tells the next. */
export interface Checkpoint {
  readonly wallMs: number;
  readonly leftMs: number;
}

/** A loan as its proof states it. */
export interface LoanTerms extends Pick<LeaseTerms, 'server_time' | 'expires_at'> {
  readonly askedWallMs: number;
}

interface Stopwatch {
  readonly request: number;
  readonly began: Instant;
  /** The furthest that the wall clock has been seen ahead of the monotonic one since then. */
  readonly sleptMs: number;
}

export interface Deadline {
  readonly marginMs: number;
  /** The number of the latest request. */
  readonly latest: number;
  /** The requests whose answers would still count. */
  readonly pending: readonly Stopwatch[];
  readonly confirmed?: { readonly stopwatch: Stopwatch; readonly lifeMs: number; readonly renewAfterMs: number };
}

export const UNCONFIRMED: Deadline = { marginMs: MARGIN_MS, latest: 0, pending: [] };

function wallLeadMs(from: Instant, to: Instant): number {
  return to.wallMs - from.wallMs - (to.monotonicMs - from.monotonicMs);
}

/** The computer slept, or its clock was set. */
export function jumped({ marginMs }: Deadline, from: Instant, to: Instant): boolean {
  return Math.abs(wallLeadMs(from, to)) > marginMs * DRIFT_SHARE;
}

/** A wall clock that went back may hide any amount of sleep, so the stopwatch is then worthless. */
function advance(stopwatch: Stopwatch, now: Instant, marginMs: number): Stopwatch | undefined {
  const leadMs = wallLeadMs(stopwatch.began, now);
  if (leadMs < stopwatch.sleptMs - marginMs * DRIFT_SHARE) return undefined;
  return { ...stopwatch, sleptMs: Math.max(stopwatch.sleptMs, leadMs) };
}

export function observed({ marginMs, latest, pending, confirmed }: Deadline, now: Instant): Deadline {
  const stopwatch = confirmed && advance(confirmed.stopwatch, now, marginMs);
  return {
    marginMs,
    latest,
    pending: pending.flatMap((each) => advance(each, now, marginMs) ?? []),
    confirmed: stopwatch && { ...confirmed, stopwatch },
  };
}

/** A request is about to be sent. Its number is the result's `latest`. */
export function asked(deadline: Deadline, now: Instant): Deadline {
  const request = deadline.latest + 1;
  return { ...deadline, latest: request, pending: [...deadline.pending, { request, began: now, sleptMs: 0 }] };
}

export function abandoned(deadline: Deadline, request: number): Deadline {
  return { ...deadline, pending: deadline.pending.filter((each) => each.request !== request) };
}

function lifeMsOf({ server_time, expires_at }: LeaseTerms | LoanTerms, marginMs: number): number {
  const windowMs = Date.parse(expires_at) - Date.parse(server_time);
  return windowMs - Math.max(marginMs, Math.ceil(windowMs * MARGIN_SHARE));
}

/** Once a request is answered, the answers to earlier ones are ignored. */
export function answered(deadline: Deadline, request: number, terms: LeaseTerms): Deadline {
  const stopwatch = deadline.pending.find((each) => each.request === request);
  if (!stopwatch) return deadline;
  const lifeMs = lifeMsOf(terms, deadline.marginMs);
  // A repeated acquire is not extended, so it may have less left than one interval.
  const renewAfterMs = Math.min(terms.heartbeat_after_seconds * 1000, lifeMs / 2);
  return {
    marginMs: deadline.marginMs,
    latest: deadline.latest,
    pending: deadline.pending.filter((each) => each.request > request),
    confirmed: { stopwatch, lifeMs, renewAfterMs },
  };
}

/** Only the wall clock spans two runs. A checkpoint, which anyone can edit, never gives more than the terms do. */
export function resumed(saved: Checkpoint, terms: LoanTerms, now: Instant): Deadline {
  const ends = [saved.wallMs + saved.leftMs, terms.askedWallMs + lifeMsOf(terms, MARGIN_MS)];
  if (now.wallMs < Math.max(saved.wallMs, terms.askedWallMs)) return UNCONFIRMED;
  const stopwatch = { request: 0, began: now, sleptMs: 0 };
  return { ...UNCONFIRMED, confirmed: { stopwatch, lifeMs: Math.min(...ends) - now.wallMs, renewAfterMs: 0 } };
}

/** After a refusal, every answer that is still on its way is ignored. */
export function withdrawn({ marginMs, latest }: Deadline): Deadline {
  return { marginMs, latest, pending: [] };
}

function leftOf(span: 'lifeMs' | 'renewAfterMs', deadline: Deadline, now: Instant): number {
  const { confirmed } = observed(deadline, now);
  if (!confirmed) return 0;
  const { began, sleptMs } = confirmed.stopwatch;
  return Math.max(confirmed[span] - (now.monotonicMs - began.monotonicMs) - sleptMs, 0);
}

export const remainingMs = (deadline: Deadline, now: Instant): number => leftOf('lifeMs', deadline, now);
export const renewInMs = (deadline: Deadline, now: Instant): number => leftOf('renewAfterMs', deadline, now);
