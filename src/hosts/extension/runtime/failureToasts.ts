import path from 'node:path';
import { l10n } from 'vscode';
import { hubIdentity } from '../../../client/hub/hubDiscovery';
import { isDeliberateExit, recordPath, type AppServerRecord } from '../../../protocol/hub';
import { errorMessage } from '../../../system/errors';
import { canonicalPath } from '../../../system/paths';
import type { App } from '../app';
import type { Folder } from '../folder';
import { setting } from '../settings';
import { commandAction, showLogAction, toast, winsToast } from '../toasts';
import { explainRecord, explainState } from './stateText';

const { t } = l10n;

/** Failures without an identity of their own count as one when windows meet them this close together. */
const SAME_FAILURE_MS = 10_000;

/** One toast for each failure, whichever windows see it and however often they look. */
export function registerFailureToasts(app: App): void {
  const { folders, session, home } = app;
  const announce = async (
    key: string,
    severity: 'warning' | 'error',
    text: string,
    root: string,
    isOwn: boolean,
  ): Promise<void> => {
    if (await winsToast(home, key, isOwn))
      toast(severity, text, commandAction(t('Restart'), 'dotcraft.restart', { path: root }), showLogAction());
  };
  const announceRecord = (record: AppServerRecord, folder?: Folder): void => {
    const root = canonicalPath(recordPath(record));
    const key = JSON.stringify([
      session.hub && hubIdentity(session.hub.status),
      root,
      record.state,
      record.pid,
      record.lastError,
    ]);
    void announce(
      key,
      record.state === 'exited' ? 'error' : 'warning',
      explainRecord(folder?.name ?? path.basename(root), record),
      root,
      !!folder,
    );
  };

  const announced = new WeakSet<Error>();
  folders.on('state', folder => {
    const { state } = folder;
    if (state.kind === 'exited' || state.kind === 'unhealthy') announceRecord(state.record, folder);
    if (state.kind !== 'failed' || announced.has(state.error)) return;
    announced.add(state.error);
    const key = JSON.stringify([state.error.code, state.error.message, Math.floor(Date.now() / SAME_FAILURE_MS)]);
    void announce(key, 'error', explainState(folder.name, state), folder.root, true);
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
