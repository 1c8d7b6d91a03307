import { l10n } from 'vscode';
import type { App } from '../app';
import { confirm, withProgress } from '../toasts';

const { t } = l10n;

/** Says whether the Hub answers, or else what the user chose to do about it. Working links are kept throughout. */
export async function dealWithFrozenHub({ session, launchSettings }: App): Promise<'answers' | 'replaced' | 'kept'> {
  const { findFrozenHub, endFrozenHub } = await import('../../../client/hub/frozenHub');
  const frozen = await findFrozenHub(launchSettings());
  if (!frozen) return 'answers';
  const { pid, isOurs } = frozen;
  if (!isOurs)
    throw new Error(
      t('The Hub (pid {0}) does not answer, and is not the bundled one. End that process, then try again.', pid),
    );
  const detail = t('It is ended, and a new one takes over. Running turns go on.');
  if (!(await confirm(t('The Hub (pid {0}) does not answer. Replace it?', pid), detail, t('Replace Hub'))))
    return 'kept';
  await withProgress(t('Restarting the Hub…'), async () => {
    await endFrozenHub(launchSettings(), pid);
    session.recheck();
    await session.acquire();
  });
  return 'replaced';
}
