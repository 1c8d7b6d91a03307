import { l10n } from 'vscode';
import { hasCapability, hubIdentity, isBundled } from '../../../client/hub/hubDiscovery';
import { PRODUCT_NAME } from '../../../protocol/hub';
import { build } from '../../../system/install/build';
import type { App } from '../app';
import type { Folder } from '../folder';
import { onSettingChange, setting } from '../settings';
import { commandAction, toast, winsToast } from '../toasts';

const { t } = l10n;

/** A running Hub is never replaced unasked, because that would end other clients' turns. */
async function offerReplacement({ session, home }: App): Promise<void> {
  const status = session.hub?.status;
  if (!status) return;
  const [wanted, running] = [setting('hub.kind'), isBundled(status) ? 'bundled' : 'dotcraft'];
  const otherKind = wanted !== 'auto' && wanted !== running;
  if (!otherKind && !(isBundled(status) && status.implementation?.build !== build.id)) return;
  if (!(await winsToast(home, `replace ${hubIdentity(status)} ${otherKind}`, undefined))) return;
  const reason = otherKind
    ? t('The running Hub is not the kind that your settings choose.')
    : t('The running Hub ({0}) is another build than this extension ({1}).', status.hubVersion ?? '?', build.version);
  if (!otherKind && hasCapability(status, 'handover')) {
    const promise = t('Updating it interrupts nothing: each runtime moves to the new build once it is idle.');
    return toast('info', `${reason} ${promise}`, commandAction(t('Update Hub'), 'dotcraft.updateHub'));
  }
  toast(
    'info',
    `${reason} ${t('It keeps working. Restarting it interrupts running turns in every folder.')}`,
    commandAction(t('Restart Hub'), 'dotcraft.restartHub'),
  );
}

/** The two runtimes keep separate threads, so a change of runtime looks like lost history. */
async function noteRuntimeChange({ context, home }: App, folder: Folder): Promise<void> {
  const { state } = folder;
  if (state.kind !== 'connected' || folder.remoteAddress) return;
  const key = `runtime ${folder.root}`;
  const [before, now] = [
    context.globalState.get<string>(key),
    state.client.server.serverInfo.name === PRODUCT_NAME ? 'bundled' : 'dotcraft',
  ];
  if (before === now) return;
  await context.globalState.update(key, now);
  if (!before || !(await winsToast(home, `${key} ${now} ${state.record?.pid}`, true))) return;
  const change =
    now === 'bundled'
      ? t("{0} now uses the bundled runtime instead of DotCraft's.", folder.name)
      : t("{0} now uses DotCraft's runtime instead of the bundled one.", folder.name);
  const wayBack = t(
    'Each keeps its own threads. To see the earlier ones, set dotcraft.hub.kind to "{0}" and restart the Hub.',
    before,
  );
  toast(
    'info',
    `${change} ${wayBack}`,
    commandAction(t('Open Setting'), 'workbench.action.openSettings', 'dotcraft.hub.kind'),
  );
}

export function registerHubNotices(app: App): void {
  app.session.on('newHub', ({ status }) => {
    app.log.info(
      `Using the ${isBundled(status) ? 'bundled' : 'DotCraft'} Hub ${status.hubVersion}, pid ${status.pid}.`,
    );
    void offerReplacement(app);
  });
  app.folders.on('state', folder => void noteRuntimeChange(app, folder));
  app.context.subscriptions.push(onSettingChange('hub.kind', () => void offerReplacement(app)));
}
