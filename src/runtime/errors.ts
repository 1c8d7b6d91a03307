import type { FailureCode } from './model';

export type RefusalKind =
  | 'threadNotFound'
  | 'threadArchived'
  | 'turnInProgress'
  | 'turnNotFound'
  | 'turnNotRunning'
  | 'invalid'
  | 'unsupported'
  | 'storageFailed'
  | 'unreadable';

/** The runtime refused an operation. The message is written for users; no other error's is. */
export class Refusal extends Error {
  constructor(
    readonly kind: RefusalKind,
    message: string,
  ) {
    super(message);
  }
}

/** A turn could not go on. The message says what to do about it. */
export class TurnFailure extends Error {
  constructor(
    readonly code: FailureCode,
    message: string,
  ) {
    super(message);
  }
}
