import path from 'node:path';
import { commands, l10n } from 'vscode';
import { hubIdentity } from '../../../client/hub/hubDiscovery';
import { isDeliberateExit, recordPath, type AppServerRecord } from '../../../protocol/hub';
import { errorMessage } from '../../../system/errors';
import { canonicalPath } from '../../../system/fs/paths';
import type { App } from '../app';
import { setting } from '../settings';
import { commandAction, showLogAction, toast, winsToast } from '../toasts';
import { explainRecord, explainState, isRemoteFailure } from './stateText';

const { t } = l10n;

/** Failures without an identity of their own count as one when windows meet them this close together. */
const SAME_FAILURE_MS = 10_000;

/** A toast cannot be taken back, and may be clicked long after the runtime has recovered. */
async function restartIfStillDown({ folders, session }: App, root: string): Promise<void> {
  const state = folders.at(root)?.state.kind ?? (await session.hub?.client.inspect(root))?.state;
  if (state === 'connected' || state === 'running' || state === 'starting')
    toast('info', t('The runtime of {0} has recovered, so it was not restarted.', path.basename(root)));
  else await commands.executeCommand('dotcraft.restart', { path: root });
}

/** One toast for each failure, whichever windows see it and however often they look. */
export function registerFailureToasts(app: App): void {
  const { folders, session, home } = app;
  const announce = async (key: string, severity: 'warning' | 'error', text: string, root: string): Promise<void> => {
    if (!(await winsToast(home, key, !!folders.at(root)))) return;
    const state = folders.at(root)?.state;
    const remedy =
      state && isRemoteFailure(state)
        ? commandAction(t('Enter Again'), 'dotcraft.connectRemote', { path: root })
        : { title: t('Restart'), run: () => restartIfStillDown(app, root) };
    toast(severity, text, remedy, showLogAction());
  };
  const announceRecord = (record: AppServerRecord): void => {
    const root = canonicalPath(recordPath(record));
    const hub = session.hub && hubIdentity(session.hub.status);
    const key = JSON.stringify([hub, root, record.state, record.pid, record.lastError]);
    const text = explainRecord(folders.at(root)?.name ?? path.basename(root), record);
    void announce(key, record.state === 'exited' ? 'error' : 'warning', text, root);
  };

  const announced = new WeakSet<Error>();
  folders.on('state', folder => {
    const { state } = folder;
    if (state.kind === 'exited' || state.kind === 'unhealthy') announceRecord(state.record);
    if (state.kind !== 'failed' || announced.has(state.error)) return;
    announced.add(state.error);
    const key = JSON.stringify([state.error.code, state.error.message, Math.floor(Date.now() / SAME_FAILURE_MS)]);
    void announce(key, 'error', explainState(folder.name, state), folder.root);
  });

  session.on('event', event => {
    const isFailure =
      event.kind === 'appserver.unhealthy' || (event.kind === 'appserver.exited' && !isDeliberateExit(event));
    if (!isFailure || !event.workspacePath || setting('notifications') !== 'all' || folders.at(event.workspacePath))
      return;
    session.hub?.client
      .inspect(event.workspacePath)
      .then(record => ['exited', 'unhealthy'].includes(record.state) && announceRecord(record))
      .catch((error: unknown) => app.log.error(errorMessage(error)));
  });
}
