import { isUtf8 } from 'node:buffer';
import { invalid, type Outcome } from '../basics/refusals.ts';

/** How a ZIP archive such as .xlsx or .ods begins, and how an .xls file does. */
const WORKBOOKS = ['504b0304', 'd0cf11e0'];

/** The text of a file that was sent to the API or chosen on a page. */
export function textOfFile(bytes: Uint8Array): Outcome<string> {
  if (WORKBOOKS.includes(Buffer.from(bytes.subarray(0, 4)).toString('hex'))) {
    return invalid('The file is a workbook or an archive, such as .xlsx, and not text. Save a sheet as "CSV UTF-8".');
  }
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  return invalid('The file is not UTF-8 text. Save it as UTF-8.');
}
