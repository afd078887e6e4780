export { Api, type ApiOptions, type CallOptions } from './api.ts';
export * from './beds.ts';
export { LeaseholdError } from './errors.ts';
export * from './jobs.ts';
export * from './reservations.ts';
