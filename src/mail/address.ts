import Type from 'typebox';

/** No character that could add a second recipient or a header. */
const PART = '[^\\s\\p{C}@,;:<>()[\\]\\\\"]+';
const PATTERN = `^${PART}@${PART}$`;
const ADDRESS = new RegExp(PATTERN, 'u');
/** RFC 5321, section 4.5.3.1.3. */
const MAX_LENGTH = 254;

export const Address = Type.String({ maxLength: MAX_LENGTH, pattern: PATTERN, description: 'An email address' });

export const isAddress = (text: string): boolean => text.length <= MAX_LENGTH && ADDRESS.test(text);
