-- Only the holds on loans after a recovery read it.
alter table codes drop imported;
