/** Rebuilds the state of one key or prefix from its entries in the action log. It shares no code with the rules. */
import type { Request } from '../rules/requests.ts';

export interface LogEntry {
  readonly id: number;
  readonly at: number;
  readonly op: Request['op'];
  readonly subject: string;
  readonly run: string;
  readonly lineage: string;
  readonly until: number | null;
  readonly reason: string | null;
  readonly previousRun: string | null;
  readonly owner: string | null;
  readonly previousOwner: string | null;
  /** The token to which recoveries had raised every key by then. */
  readonly floor: number;
}

export interface State {
  readonly token: number;
  readonly lineage: string | null;
  readonly run: string | null;
  readonly since: number | null;
  readonly until: number | null;
  readonly owner: string | null;
  readonly closure: string | null;
  readonly quarantine: string | null;
}

const FREE = { lineage: null, run: null, since: null, until: null };
export const UNTOUCHED: State = { ...FREE, token: 0, owner: null, closure: null, quarantine: null };

export function raised(state: State, floor: number): State {
  return { ...state, token: Math.max(state.token, floor) };
}

export function apply(state: State, { op, at, run, lineage, until, owner, reason }: LogEntry): State {
  switch (op) {
    case 'acquire':
      return { ...state, token: state.token + 1, lineage, run, since: at, until };
    case 'renew':
      // One with a reason follows a step of the clock, and moves the whole lease.
      return {
        ...state,
        until,
        since: reason ? Number(state.since) + Number(until) - Number(state.until) : state.since,
      };
    case 'release':
      return { ...state, ...FREE };
    case 'force_release':
      return { ...state, ...FREE, token: state.token + 1 };
    case 'close':
    case 'reopen':
      return { ...state, closure: reason };
    case 'quarantine':
    case 'unquarantine':
      return { ...state, quarantine: reason };
    default:
      return { ...state, owner };
  }
}

/** Whether the entry can have come next. */
export function follows(state: State, entry: LogEntry): boolean {
  const held = state.lineage !== null && (state.until === null || entry.at < state.until);
  switch (entry.op) {
    case 'acquire':
      return !held;
    case 'renew':
    case 'release':
      return held && state.lineage === entry.lineage;
    case 'force_release':
      return held && state.run === entry.previousRun;
    case 'close':
    case 'reopen':
    case 'quarantine':
    case 'unquarantine':
      return true;
    default:
      return state.owner === entry.previousOwner;
  }
}
