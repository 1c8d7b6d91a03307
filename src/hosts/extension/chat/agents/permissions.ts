import * as vscode from 'vscode';
import type { Permission } from '../../../../protocol/agents';
import type { Folder } from '../../folder';
import { asText, toast } from '../../toasts';

const { t } = vscode.l10n;

function permissionItem({ id, kind, text, threadName }: Permission): vscode.QuickPickItem & { id: string } {
  const what = { commandPrefix: `${text} …`, threadEdits: t('All edits'), threadScope: text }[kind];
  const where = kind === 'commandPrefix' ? t('in this folder') : t('in "{0}"', threadName ?? t('Untitled thread'));
  return { id, label: asText(what), description: asText(where) };
}

/** Lists what the user has allowed for good, and takes back whatever they tick. */
export async function managePermissions({ name, conversations: { client, catalog } }: Folder): Promise<void> {
  if (!client.features.standingPermissions)
    throw new Error(t('This runtime keeps its own settings. Change them in DotCraft.'));
  const { permissions } = await client.request('permission/list', {});
  if (permissions.length === 0) return toast('info', t('Nothing in {0} is allowed without asking.', name));
  const picked = await vscode.window.showQuickPick(permissions.map(permissionItem), {
    title: t('Standing Permissions'),
    placeHolder: t('These are allowed without asking. Tick the ones to take back.'),
    canPickMany: true,
  });
  for (const { id } of picked ?? []) await client.request('permission/remove', { id });
  catalog.refresh('permissions');
}
