/** Tells a seat's lease row from a reservation key's. Every key lies in a space and so holds a `/`, which no id does. */

export const isSeat = (key: string): boolean => !key.includes('/');

/** The same, as SQL on a column. */
export const isSeatSql = (column: string): string => `${column} not like '%/%'`;
