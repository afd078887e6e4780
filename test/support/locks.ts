/** How many connections to a test's database are waiting for a lock. */
export async function lockWaiters(database) {
  const [{ count }] = await database.sql(
    `select count(*)::int from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
  );
  return count;
}
