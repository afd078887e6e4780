-- The device on which a program's sign-in was last granted a seat, so that losing the device can end it.
alter table sign_ins add device_hash id, add device_name text;

-- A name that its user chose stands, whatever the program calls the device.
alter table bindings add renamed boolean not null default false;
