import { randomInt } from 'node:crypto';
import Type from 'typebox';
import type { Caller } from '../../http/caller.ts';

/** No vowels, so no words; no 0, 1 or L, so nothing to misread. Twenty of these hold 96 bits. */
const ALPHABET = '23456789BCDFGHJKMNPQRSTVWXYZ';
const GROUPS = 4;
const GROUP_LENGTH = 5;

export const TypedCode = Type.String({ minLength: 1, maxLength: 255 });

export function newCode(): string {
  const group = (): string => Array.from({ length: GROUP_LENGTH }, () => ALPHABET[randomInt(ALPHABET.length)]).join('');
  return Array.from({ length: GROUPS }, group).join('-');
}

/** Drops what typing and pasting change. A Japanese keyboard's dash key gives U+30FC, which is no dash to Unicode. */
export function foldCode(typed: string): string {
  return typed
    .normalize('NFKC')
    .replace(/[\p{White_Space}\p{Dash}\p{Cf}\u30FC\u2043\u2500]/gu, '')
    .toUpperCase();
}

/** Support sees only a code's end: enough to tell two apart, and never more than a quarter of it. */
export function codeAsSeenBy({ scopes }: Caller, code: string): string {
  if (scopes.includes('admin') || scopes.includes('orders')) return code;
  const characters = [...foldCode(code)];
  const shown = Math.min(4, Math.floor(characters.length / 4));
  return `••••${characters.slice(characters.length - shown).join('')}`;
}
