export type LeaseRequest =
  | { op: 'acquire'; keys: readonly string[]; ttl_seconds?: number }
  | { op: 'renew'; keys: readonly string[]; ttl_seconds: number }
  | { op: 'release'; keys: readonly string[] }
  | { op: 'force_release'; keys: readonly string[]; reason: string; expected_run?: string }
  | { op: 'register'; prefix: string }
  | { op: 'unregister'; prefix: string; reason?: string };

export interface NewRun {
  readonly requests: readonly LeaseRequest[];
  /** One of your runs, whose lineage this one joins. */
  readonly predecessor?: string;
  readonly label?: string;
  readonly wait_seconds?: number;
}

export interface Person {
  readonly user_id: string;
  /** Null once the user has been deleted. */
  readonly name: string | null;
}

export interface LeaseView {
  readonly key: string;
  readonly since: string;
  /** Null where leases do not expire. */
  readonly until: string | null;
  readonly run: string;
  readonly mine: boolean;
  readonly unfinished_job: string | null;
  readonly last_seen: string;
  readonly silent_since: string | null;
  /** For the holder, the prefix's owner and admins. */
  readonly label?: string | null;
  /** For the prefix's owner and admins. */
  readonly holder?: Person;
}

export interface RegistrationView {
  readonly prefix: string;
  readonly mine: boolean;
  /** For admins. */
  readonly owner?: Person;
}

export interface LeaseListing {
  readonly leases: LeaseView[];
  readonly registrations: RegistrationView[];
  /** Free keys that an unfinished job still keeps from other lineages. */
  readonly draining: { key: string; unfinished_job: string }[];
}

export interface Run {
  readonly run_id: string;
  readonly lineage_id: string;
  readonly predecessor: string | null;
  readonly label: string | null;
  readonly status: 'done' | 'waiting' | 'lapsed' | 'cancelled';
  /** While it waits. 1 is next. */
  readonly position?: number;
  /** Why it lapsed or was cancelled. */
  readonly detail: string | null;
  readonly created_at: string;
  readonly requests: LeaseRequest[];
  /** What was done. */
  readonly leases: { op: string; key?: string; prefix?: string; until?: string | null; previous_run?: string }[];
  readonly lease_context: LeaseListing & { at: string };
}

export interface Verification {
  subjects: number;
  entries: number;
  actions: number;
  mismatches: { subject: string; problem: string }[];
}
