/** The form of the ids that the database's `new_id` makes, or the built-in admin's. */
export const ID_PATTERN: RegExp = /^(usr_admin|[a-z]+_[0-9a-f]{24})$/;
