import { ResponseError } from 'vscode-jsonrpc/node';
import { rpcErrorCodes, type RpcErrorData, type RpcErrorKind } from '../protocol/rpcErrors';
import { AutomationRefusal, Refusal, TurnFailure, type RefusalKind } from '../runtime/errors';

const kindOfRefusal: Record<RefusalKind, RpcErrorKind> = {
  threadNotFound: 'ThreadNotFound',
  threadArchived: 'ThreadNotActive',
  turnInProgress: 'TurnInProgress',
  turnNotFound: 'TurnNotFound',
  turnNotRunning: 'TurnNotRunning',
  invalid: 'InvalidParams',
  unsupported: 'Unsupported',
  cancelled: 'Cancelled',
  hookRefused: 'HookRefused',
  baseNotPushed: 'BaseNotPushed',
  storageFailed: 'StorageFailed',
  unreadable: 'ThreadHistoryUnavailable',
};

const kindOfReason: Partial<Record<string, RpcErrorKind>> = {
  notFound: 'AutomationNotFound',
  versionConflict: 'AutomationConflict',
  completedReadOnly: 'AutomationState',
  running: 'AutomationState',
  alreadyRunning: 'AutomationState',
};

export function wireError(
  kind: RpcErrorKind,
  message: string,
  more?: Partial<RpcErrorData>,
): ResponseError<RpcErrorData> {
  const messageKey = `errors.${kind.replace(/^./, first => first.toLowerCase())}`;
  return new ResponseError(rpcErrorCodes[kind], message, { code: kind, messageKey, fallbackText: message, ...more });
}

/** Only messages that were written for users cross the wire. The rest go to the log. */
export function toWireError(error: unknown, log: (message: string) => void): ResponseError<unknown> {
  if (error instanceof ResponseError) return error;
  if (error instanceof AutomationRefusal)
    return wireError(kindOfReason[error.reason] ?? 'InvalidParams', error.message, {
      code: `automation.${error.reason}`,
    });
  if (error instanceof Refusal) return wireError(kindOfRefusal[error.kind], error.message);
  if (error instanceof TurnFailure) return wireError('InternalError', error.message);
  log(`A request failed unexpectedly: ${(error as Error).stack}`);
  return wireError('InternalError', 'The AppServer met an unexpected error. Its log has the cause.');
}
