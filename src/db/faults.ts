/** What a PostgreSQL error says about its cause. The codes are those of the manual's appendix A. */
import pg from 'pg';

function sqlState(error: unknown): string {
  return (error instanceof pg.DatabaseError && error.code) || '';
}

/** A value was to blame (bad data, a constraint, a limit or a trigger), so the other values would have gone through. */
export function isDataFault(error: unknown): boolean {
  return /^(22|23|54|P0)/.test(sqlState(error));
}

export function isUniqueViolation(error: unknown): boolean {
  return sqlState(error) === '23505';
}

export function isLockTimeout(error: unknown): boolean {
  return sqlState(error) === '55P03';
}

export function isReadOnly(error: unknown): boolean {
  return sqlState(error) === '25006';
}

export function isSessionLost(error: unknown): boolean {
  return sqlState(error) === '08006';
}

/** PostgreSQL has rolled the transaction back so that another could go on. */
export function isDeadlock(error: unknown): boolean {
  return sqlState(error) === '40P01';
}

/** A connection that failed or was ended, no room on the disk or for a connection, a shutdown, and a read-only node. */
const OUTAGE_STATES = /^(08|53[13]|57P|25P03|25006)/;
/** node-postgres marks these by their messages alone. */
const LOST_CONNECTION = /^(Connection terminated|Query read timeout|timeout expired|Client .* is not queryable)/;

/**
 * The database cannot be reached or cannot commit, through no fault of the request. Of all that serving a request calls,
 * only the database's driver throws a socket's error as it is: `fetch` wraps its own.
 */
export function isOutage(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return error.severity === 'FATAL' || OUTAGE_STATES.test(sqlState(error));
  // A host with several addresses gives an error for each.
  if (error instanceof AggregateError) return error.errors.every(isOutage);
  if (!(error instanceof Error)) return false;
  const { syscall, code = '', message }: NodeJS.ErrnoException = error;
  if (syscall === 'connect' || syscall === 'getaddrinfo') return true;
  return /^E(CONNRESET|PIPE|TIMEDOUT|HOSTUNREACH)$/.test(code) ? message !== 'aborted' : LOST_CONNECTION.test(message);
}
