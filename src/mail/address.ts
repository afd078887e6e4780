import { domainToASCII } from 'node:url';
import Type from 'typebox';

/** No character that could add a second recipient or a header. */
const PART = '[^\\s\\p{C}@,;:<>()[\\]\\\\"]+';
const PATTERN = `^${PART}@${PART}$`;
const ADDRESS = new RegExp(PATTERN, 'u');
/** RFC 5321, section 4.5.3.1.3. */
const MAX_LENGTH = 254;

export const Address = Type.String({ maxLength: MAX_LENGTH, pattern: PATTERN, description: 'An email address' });

export const isAddress = (text: string): boolean => text.length <= MAX_LENGTH && ADDRESS.test(text);

/** Addresses that differ only in letter case are taken for one. */
export const foldAddress = (address: string): string => address.normalize('NFC').toLowerCase();

/** The same for an address and its usual aliases, which add a `+tag` or dots. */
export function mailboxOf(address: string): string {
  const [local = '', domain = ''] = foldAddress(address).split('@');
  return `${local.replace(/\+.*|\./g, '')}@${domainToASCII(domain).replace(/\.$/, '') || domain}`;
}

/** An address as a person types or pastes it, or undefined if it is none. */
export function tidyAddress(typed: string): string | undefined {
  const visible = typed.normalize('NFKC').replace(/\p{Default_Ignorable_Code_Point}/gu, '');
  const address = visible.trim().replace(/^mailto:|^[^<]*<|>$/gi, '');
  return isAddress(address) ? address : undefined;
}
