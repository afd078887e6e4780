/** Whether a licence covers the program that was built at this time. The server decides, except for a stored loan. */
export function covers({ updates_until }: { updates_until?: string | null }, builtAt: string | undefined): boolean {
  return !updates_until || (builtAt !== undefined && Date.parse(builtAt) <= Date.parse(updates_until));
}
