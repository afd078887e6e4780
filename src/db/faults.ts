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
