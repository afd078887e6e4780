/** Every mismatch that the server finds between its log and its live state. */
export async function mismatches(admin) {
  const found = [];
  for (let cursor = 'log:'; cursor; ) {
    const page = await admin.get(`/admin/verification?${new URLSearchParams({ cursor })}`);
    found.push(...page.mismatches);
    cursor = page.next_cursor;
  }
  return found;
}
