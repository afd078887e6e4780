import { printable } from '../output.ts';

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Our own messages go to standard error, which leaves standard output to the command. */
export function notice(text: string): void {
  for (const line of text.split('\n')) console.error(`leasehold: ${printable(line)}`);
}
