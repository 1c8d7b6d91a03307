import type { Failure, FailureCode } from './model';

export type RefusalKind =
  | 'threadNotFound'
  | 'threadArchived'
  | 'turnInProgress'
  | 'turnNotFound'
  | 'turnNotRunning'
  | 'invalid'
  | 'unsupported'
  | 'cancelled'
  | 'hookRefused'
  | 'baseNotPushed'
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
    override readonly cause?: Failure['cause'],
    public resetsAt?: string,
  ) {
    super(message);
  }

  get stored(): Failure {
    return { code: this.code, message: this.message, cause: this.cause, resetsAt: this.resetsAt };
  }
}

/** An agent's session is whole, but another process has it open. */
export class SessionHeld extends TurnFailure {}

/** `reason` is DotCraft's word for it. */
export class AutomationRefusal extends Refusal {
  constructor(
    readonly reason: string,
    message: string,
  ) {
    super('invalid', message);
  }
}
