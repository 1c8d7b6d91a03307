import { l10n } from 'vscode';
import { HubError, type HubErrorCode } from '../../protocol/hubErrors';
import { MessageTooLargeError, OutcomeUnknownError, OutdatedRuntimeError } from '../../protocol/rpcErrors';
import { errorMessage } from '../../system/errors';

const { t } = l10n;

const detail = (error: HubError, name: string): string => {
  const value = error.details?.[name];
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '?';
};
const refused = (error: HubError): string =>
  t('The Hub refused the request: {0} Update the extension and DotCraft, then try again.', error.message);

/** Each says what happened and what to do next. */
const explanations: Record<HubErrorCode, (error: HubError) => string> = {
  unauthorized: () => t('The Hub refused its own token. Try again, or run "Restart Hub".'),
  workspaceNotFound: error =>
    t(
      '{0} is missing or has no .craft folder. Check the folder, then run "Set Up Folder".',
      detail(error, 'workspacePath'),
    ),
  workspaceLocked: error =>
    t(
      'Another process (pid {1}) holds the lock of {0} and does not answer. End that process, then restart.',
      detail(error, 'workspacePath'),
      detail(error, 'pid'),
    ),
  appServerStartFailed: error => t('The AppServer did not start: {0} Read the log, then restart.', error.message),
  appServerUnhealthy: error => t('The AppServer failed its health check: {0} Restart it.', error.message),
  portUnavailable: () =>
    t('The Hub found no free local port. Close programs that hold many connections, then restart.'),
  invalidNotification: () => t('The Hub refused a notification. Give it a title.'),
  managedServiceNotRegistered: error =>
    t('This Hub does not know the service {0}. Update DotCraft.', detail(error, 'serviceId')),
  managedServiceExecutableRequired: () => t('The service has no executable. Set its path in the DotCraft settings.'),
  managedServiceExecutableNotFound: error =>
    t('There is no file at {0}. Correct the path in the DotCraft settings.', detail(error, 'executable')),
  managedServiceStartFailed: error =>
    t('The service did not start: {0} Check its executable, then start it again.', detail(error, 'reason')),
  hubInternalError: error =>
    t('The Hub met an error: {0} Read the log, and run "Restart Hub" if it repeats.', error.message),
  invalidRequest: refused,
  forbidden: refused,
  routeNotFound: refused,
  methodNotAllowed: refused,
  requestTooLarge: refused,
  hubIdentityMismatch: () => t('Another Hub has taken over in the meantime. Try again.'),
  hubStopping: () => t('The Hub is stopping. Start the runtime again in a moment.'),
  hubUnavailable: () => t('The Hub cannot be reached. Wait for it to reconnect, or run "Restart Hub".'),
  hubLockHeld: error =>
    t(
      '{0} is held by a Hub (pid {1}) that does not answer here. It may be frozen, or run in a container that shares this home folder. Stop it there, then restart.',
      detail(error, 'lockPath'),
      detail(error, 'pid'),
    ),
  hubLaunchFailed: error =>
    t(
      'The Hub could not be launched: {0} Read the log, or choose another Hub with the setting dotcraft.hub.kind.',
      error.message,
    ),
  hubKeepsCrashing: () => t('The Hub keeps crashing, so it was not launched again. Read the log, then restart.'),
  hubIncapable: error =>
    t('The running Hub (pid {0}) cannot manage AppServers. Update or stop it, then restart.', detail(error, 'pid')),
  dotcraftNotFound: () =>
    t(
      'The dotcraft program was not found. Install it, or change the settings dotcraft.hub.executable and dotcraft.hub.kind.',
    ),
  externalAppServer: error =>
    t('This AppServer (pid {0}) was not started by the Hub. Stop it where it was started.', detail(error, 'pid')),
  remoteRefused: () =>
    t('The remote AppServer refused the token. Run "Connect to Remote AppServer…" to enter another.'),
  setUpFailed: error => t('{0} Check that the folder can be written to.', error.message),
};

export function errorText(error: unknown): string {
  if (error instanceof HubError)
    return (Object.hasOwn(explanations, error.code) ? explanations[error.code] : explanations.hubInternalError)(error);
  if (error instanceof MessageTooLargeError)
    return t('The message is larger than 4 MiB. Remove an image or some text.');
  if (error instanceof OutcomeUnknownError) return t('The runtime did not answer. Try again once it is connected.');
  if (error instanceof OutdatedRuntimeError)
    return t(
      'The runtime of this folder is of an earlier release. Run "Update Hub". If it stays once it is idle, run "Restart Workspace Runtime", which keeps scheduled messages.',
    );
  return errorMessage(error);
}
