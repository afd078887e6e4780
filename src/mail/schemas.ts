import Type from 'typebox';
import { ADDRESS_PATTERN, MAX_ADDRESS_LENGTH } from './address.ts';

export const Address = Type.String({
  maxLength: MAX_ADDRESS_LENGTH,
  pattern: ADDRESS_PATTERN,
  description: 'An email address',
});
