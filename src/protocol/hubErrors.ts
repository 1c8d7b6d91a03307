/** The codes that a Hub sends, with their usual HTTP status. */
const hubErrorStatus = {
  unauthorized: 401,
  workspaceNotFound: 404,
  workspaceLocked: 409,
  appServerStartFailed: 500,
  appServerUnhealthy: 500,
  portUnavailable: 500,
  invalidNotification: 400,
  managedServiceNotRegistered: 404,
  managedServiceExecutableRequired: 400,
  managedServiceExecutableNotFound: 400,
  managedServiceStartFailed: 503,
  hubInternalError: 500,
  // The protocol names no code for these.
  invalidRequest: 400,
  forbidden: 403,
  routeNotFound: 404,
  methodNotAllowed: 405,
  hubIdentityMismatch: 409,
  requestTooLarge: 413,
  hubStopping: 503,
};
type HubWireErrorCode = keyof typeof hubErrorStatus;

/** Failures that a client finds by itself. */
type ClientErrorCode =
  | 'hubUnavailable'
  | 'hubLockHeld'
  | 'hubLaunchFailed'
  | 'hubKeepsCrashing'
  | 'hubIncapable'
  | 'dotcraftNotFound'
  | 'externalAppServer'
  | 'remoteRefused'
  | 'setUpFailed';

export type HubErrorCode = HubWireErrorCode | ClientErrorCode;

export class HubError extends Error {
  constructor(
    /** A later Hub may send codes that this type does not list. */
    readonly code: HubErrorCode,
    message: string,
    readonly details: Record<string, unknown> | null = null,
    readonly status: number = (hubErrorStatus as Record<string, number>)[code] ?? 500,
  ) {
    super(message);
  }
}
