import { domainToASCII } from 'node:url';

/** No character that could add a second recipient or a header. */
const PART = '[^\\s\\p{C}@,;:<>()[\\]\\\\"]+';
export const ADDRESS_PATTERN = `^${PART}@${PART}$`;
const ADDRESS = new RegExp(ADDRESS_PATTERN, 'u');
/** RFC 5321, section 4.5.3.1.3. */
export const MAX_ADDRESS_LENGTH = 254;

export const isAddress = (text: string): boolean => text.length <= MAX_ADDRESS_LENGTH && ADDRESS.test(text);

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
