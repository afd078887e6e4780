/** Leasehold makes runs of its own, to look after beds. Their user has no row and no token. */
export const LEASEHOLD_USER_ID = 'usr_leasehold';

/** SQL for the name of the user with this id. It is null for one who has been deleted. */
export const nameOfUser = (id: string): string =>
  `case when ${id} = '${LEASEHOLD_USER_ID}' then 'Leasehold' else (select name from users where id = ${id}) end`;

/** The topic on which the servers learn that Leasehold has something to do. */
export const CARE_DUE = 'care due';
