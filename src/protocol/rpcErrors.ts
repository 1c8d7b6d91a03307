import type { ReadState } from './threads';

/** Error kinds of the AppServer protocol, sent as `error.data.code`, with their JSON-RPC numbers. */
export const rpcErrorCodes = {
  ParseError: -32700,
  InvalidRequest: -32600,
  MethodNotFound: -32601,
  InvalidParams: -32602,
  RemoteImageUrlNotSupported: -32602,
  HookRefused: -32602,
  BaseNotPushed: -32602,
  InternalError: -32603,
  StorageFailed: -32603,
  Cancelled: -32603,
  ServerOverloaded: -32001,
  NotInitialized: -32002,
  AlreadyInitialized: -32003,
  ThreadNotFound: -32010,
  ThreadNotActive: -32011,
  TurnInProgress: -32012,
  TurnNotFound: -32013,
  TurnNotRunning: -32014,
  AutomationNotFound: -32051,
  AutomationState: -32052,
  AutomationConflict: -32056,
  ThreadHistoryUnavailable: -32095,
  Unsupported: -32096,
  WorktreeInUse: -32107,
};
export type RpcErrorKind = keyof typeof rpcErrorCodes;

export interface RpcErrorData {
  code: string;
  messageKey?: string;
  fallbackText?: string;
  detail?: string;
  /** Of a `readStateConflict`, with the state that holds. */
  reason?: string;
  readState?: ReadState;
}

/** An AppServer answered a request with an error. */
export class RpcError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: RpcErrorData,
  ) {
    super(message);
  }
}

/** The bundled runtime of an earlier release is still running, and lacks what was asked of it. */
export class OutdatedRuntimeError extends RpcError {
  constructor() {
    super(
      rpcErrorCodes.MethodNotFound,
      "This folder's runtime is of an earlier release, and cannot do that. Run Update Hub in the editor, or: dotcraft-hub shutdown",
    );
  }
}

/** Compares numbers, which are the only part that every DotCraft generation sends. */
export const isRpcError = (error: unknown, kind: RpcErrorKind): boolean =>
  error instanceof RpcError && error.code === rpcErrorCodes[kind];

/** No reply came, so a change may or may not have been made. */
export class OutcomeUnknownError extends Error {}

export const MAX_CLIENT_MESSAGE_BYTES = 4 * 1024 * 1024;

/** Raised before sending, because a server closes the connection on such a message. */
export class MessageTooLargeError extends Error {
  constructor() {
    super('The message is larger than the limit of 4 MiB.');
  }
}
