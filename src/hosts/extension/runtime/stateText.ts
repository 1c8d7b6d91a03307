import { l10n } from 'vscode';
import type { ConnectionState } from '../../../client/connection/runtimeConnection';
import { isExternal, type AppServerRecord } from '../../../protocol/hub';
import type { HubError } from '../../../protocol/hubErrors';
import type { ChatCommand } from '../../../state/chatMessages';
import { shorten } from '../../../state/toastRules';
import { errorText } from '../errorText';

const { t } = l10n;

export interface StateLook {
  label: string;
  icon: string;
  tone: 'info' | 'warning' | 'error';
}

export function lookOf(kind: ConnectionState['kind']): StateLook {
  const looks: Record<ConnectionState['kind'], StateLook> = {
    setup: { label: t('Set Up'), icon: 'tools', tone: 'info' },
    starting: { label: t('Starting'), icon: 'loading~spin', tone: 'info' },
    connected: { label: t('Connected'), icon: 'plug', tone: 'info' },
    reconnecting: { label: t('Reconnecting'), icon: 'sync~spin', tone: 'warning' },
    unhealthy: { label: t('Unhealthy'), icon: 'warning', tone: 'warning' },
    exited: { label: t('Exited'), icon: 'error', tone: 'error' },
    stopped: { label: t('Stopped'), icon: 'debug-stop', tone: 'info' },
    failed: { label: t('Failed'), icon: 'error', tone: 'error' },
  };
  return looks[kind];
}

/** Exit codes of a process that was ended from outside, whatever it last wrote: SIGHUP, SIGINT, SIGKILL and SIGTERM. */
const ENDED_BY_SIGNAL = [129, 130, 137, 143];
const MAX_CAUSE_LENGTH = 300;

/** The line of stderr that names the failure, without its stack or the log before it. The AppServers view has the rest. */
function causeOf({ exitCode, recentStderr, lastError }: AppServerRecord): string {
  if (exitCode === 137) return t('Another program killed it, or the machine ran out of memory.');
  if (ENDED_BY_SIGNAL.includes(exitCode ?? 0)) return t('Another program told it to stop.');
  const lines = recentStderr?.split(/\r?\n/).filter(line => /^\S/.test(line)) ?? [];
  const named = lines.findLast(line =>
    /^(dotcraft-hub: |Stopping, because |FATAL ERROR: |.*(Error|Exception)( \[\w+\])?: )/.test(line),
  );
  return shorten(named ?? (exitCode ? lines.at(-1) : lastError) ?? '', MAX_CAUSE_LENGTH);
}

export function explainRecord(name: string, record: AppServerRecord): string {
  if (record.state === 'unhealthy') return t('The runtime of {0} (pid {1}) is not answering.', name, record.pid ?? '?');
  const { exitCode } = record;
  const end =
    typeof exitCode === 'number'
      ? t('The runtime of {0} exited with code {1}.', name, exitCode)
      : t('The runtime of {0} has exited.', name);
  return `${end} ${causeOf(record)}`.trim();
}

export const isRemoteFailure = (state: ConnectionState): boolean =>
  state.kind === 'failed' && state.error.code === 'remoteRefused';

function explainRemote({ details }: HubError): string {
  const { address, cause, reason } = details as Record<'address' | 'cause' | 'reason', string>;
  if (cause === 'token') return t('The remote AppServer at {0} refused the token.', address);
  if (cause === 'path') return t('There is no AppServer at {0}. Check the path, which is usually /ws.', address);
  if (cause === 'port')
    return t('Nothing listens at {0}. Check the host and the port, and that the AppServer runs.', address);
  return t('{0} could not be reached ({1}). Check the host, and whether it needs ws:// or wss://.', address, reason);
}

export function explainState(name: string, state: ConnectionState): string {
  switch (state.kind) {
    case 'setup':
      return t('{0} is not set up yet. Setting up adds a .craft folder, and starts a runtime.', name);
    case 'starting':
      return t('Starting the runtime of {0}…', name);
    case 'connected':
      return t('Connected to the runtime of {0}.', name);
    case 'reconnecting':
      return `${t('Reconnecting to the runtime of {0}…', name)} ${state.reason ?? ''}`.trim();
    case 'unhealthy':
    case 'exited':
      return explainRecord(name, state.record);
    case 'stopped':
      if (state.cause === 'untrusted') return t('Nothing starts until you trust this workspace.');
      return state.cause === 'hub' ? t('The Hub is stopped.') : t('The runtime of {0} is stopped.', name);
    case 'failed':
      return isRemoteFailure(state) ? explainRemote(state.error) : errorText(state.error);
  }
}

/** The way forward from each state, most useful first. */
export function remediesFor(state: ConnectionState): { title: string; command: ChatCommand }[] {
  const restart = { title: t('Restart'), command: 'restart' } as const;
  const showLog = { title: t('Show Log'), command: 'showLog' } as const;
  if (isRemoteFailure(state)) return [{ title: t('Enter Again'), command: 'connectRemote' }, showLog];
  switch (state.kind) {
    case 'setup':
      return [{ title: t('Set Up'), command: 'setUp' }];
    case 'starting':
      return [];
    case 'connected':
      return state.record && isExternal(state.record) ? [] : [restart];
    case 'stopped':
      return [
        state.cause === 'untrusted'
          ? { title: t('Manage Workspace Trust'), command: 'trust' }
          : { title: t('Start'), command: 'start' },
      ];
    default:
      return [restart, showLog];
  }
}

export const commandId = (command: string): string =>
  command === 'trust' ? 'workbench.trust.manage' : `dotcraft.${command}`;
