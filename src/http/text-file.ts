import { isUtf8 } from 'node:buffer';
import { invalid, type Outcome } from '../basics/refusals.ts';

/** The text of a file that was sent to the API or chosen on a page. */
export function textOfFile(bytes: Uint8Array): Outcome<string> {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  return invalid('The file is not UTF-8 text. Save it as UTF-8.');
}
