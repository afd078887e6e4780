/** Every member can read a bed's labels and properties, so whatever looks like a secret is left out. */
import type { ImportedBed, Note } from './reading.ts';
import { UNKNOWN } from './template.ts';

const ANYWHERE =
  'passw(?:or)?d|passphrase|passcode|secret|token|credential|(?:api|private|access|auth)[-_ ]?key|community';
const AS_A_WORD = '(?<![a-z])(?:pass|pwd?|psk|auth|authorization|bearer)(?![a-z])';
const SECRET_NAME = new RegExp(`${ANYWHERE}|${AS_A_WORD}`, 'i');
/** As in `?token=…`, `--password …`, `password is …`, a key in PEM, and the commands that take one as `-p`. */
const SECRET_IN_TEXT = new RegExp(
  `(?:${ANYWHERE})s?["']?[\\s=:]+\\S|${AS_A_WORD}["']?\\s*[=:]|PRIVATE KEY|\\b(?:sshpass|ipmitool|curl)\\b.*\\s-[pu]`,
  'i',
);
/** `user:password@`, in which the password may hold anything, or the token that some put in place of both. */
const SIGN_IN = /(?<=^|\s|:\/\/)[^\s:/@]*:(?!\/\/|\d+\/)\S*@|(?<=https?:\/\/)[^\s/@]+@/gi;

const isSecretName = (name: string): boolean => SECRET_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2'));

function clean(value: unknown, path: string, note: Note): unknown {
  const leaveOut = (why: string): undefined => void note(`${path} is left out, since ${why}.`);
  if (Array.isArray(value)) return value.map((each, index) => clean(each, `${path}.${index}`, note) ?? '');
  if (typeof value !== 'string') return cleanFields(Object(value), `${path}.`, note);
  if (value.includes(UNKNOWN)) return leaveOut('only the exporter knows it');
  const text = value.replace(SIGN_IN, '');
  if (SECRET_IN_TEXT.test(text)) return leaveOut('it seems to hold a password');
  if (text !== value) note(`${path}: the user and password in its address are left out.`);
  return text;
}

function cleanFields<Value>(fields: Record<string, Value>, path: string, note: Note): Record<string, Value> {
  const kept = Object.entries(fields).flatMap(([name, value]) => {
    // A label such as `secret-lab` has no value to give away.
    const isSecret = isSecretName(name) && value !== 'true';
    if (isSecret) note(`${path}${name} is left out, since it seems to be a password.`);
    const cleaned = isSecret ? undefined : clean(value, path + name, note);
    return cleaned === undefined ? [] : [[name, cleaned]];
  });
  return Object.fromEntries(kept);
}

export function withoutSecrets({ name, labels, devices }: ImportedBed, note: Note): ImportedBed {
  const cleaned = Object.entries(devices).map(([device, each]) => [
    device,
    cleanFields(each, `${name}: ${device}.`, note),
  ]);
  return { name, labels: cleanFields(labels, `${name}: the label `, note), devices: Object.fromEntries(cleaned) };
}
