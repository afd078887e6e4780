export { Api, type ApiOptions, type CallOptions } from './api.ts';
export * from './beds.ts';
export type { BorrowedSeat } from './borrowed.ts';
export type { Clock } from './clock.ts';
export * from './code-import.ts';
export type { Entitlement, LicenseFilter, Pool } from './entitlements.ts';
export { LeaseholdError } from './errors.ts';
export * from './jobs.ts';
export type { SeatName } from './lease-calls.ts';
export {
  type Binding,
  type EnsureSignInOptions,
  type License,
  LicenseClient,
  type LicenseClientOptions,
} from './license-client.ts';
export { type Lock, type LockOptions, Locks } from './locks.ts';
export type { ProofKey } from './proofs.ts';
export * from './reservations.ts';
export type { AnswerOf, BodyOf, QueryOf, RequestOf, RouteName, RowOf } from './routes.ts';
export type { Fence, Seat, SeatOptions, SeatStatus } from './seat.ts';
export type { SignInOptions } from './sign-in.ts';
export { FileStore, type LoanStore, type Store, type Tokens } from './store.ts';
export * from './webhooks.ts';
