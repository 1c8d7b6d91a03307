import * as vscode from 'vscode';
import type { Permission } from '../../../../protocol/agents';
import type { Folder } from '../../folder';
import { asText, toast } from '../../toasts';

const { t } = vscode.l10n;

type Item = vscode.QuickPickItem & { permission?: Permission };

function permissionItem(permission: Permission): Item {
  const { kind, text, threadId, threadName, switchedOff } = permission;
  const what = kind === 'commandPrefix' ? `${text} …` : kind === 'threadEdits' ? t('All edits') : text;
  const where = threadId ? t('in "{0}"', threadName ?? t('Untitled thread')) : t('in this folder');
  const notes: Partial<Record<string, string>> = {
    exactCommand: t('Exactly this command'),
    sandboxGrant: t('Allowed in the sandbox'),
    agentChoice: t('The agent keeps this, and decides what it covers.'),
  };
  const detail = switchedOff ? t('Switched off, because it covers too much') : notes[kind];
  return { permission, label: asText(what), description: asText(where), detail };
}

async function addRule({ client }: Folder): Promise<void> {
  const rule = await vscode.window.showInputBox({
    title: t('Add a Command Rule'),
    prompt: t('The start of a command that tests, lints or builds. Any other is allowed exactly as you type it.'),
    placeHolder: 'npm test',
  });
  if (!rule?.trim()) return;
  const { kind, text } = (await client.request('permission/add', { rule })).permission;
  toast(
    'info',
    kind === 'exactCommand'
      ? t('Exactly "{0}" now runs without asking. With any other argument it still asks.', text)
      : t('Commands that begin with "{0}" now run without asking.', text),
  );
}

async function takeBack({ client }: Folder, items: Item[], first?: Permission): Promise<void> {
  const ticked = await vscode.window.showQuickPick(
    items.map(item => ({ ...item, picked: item.permission === first })),
    {
      title: t('Standing Permissions'),
      placeHolder: t('These are allowed without asking. Tick the ones to take back.'),
      canPickMany: true,
    },
  );
  const removed = ticked?.flatMap(({ permission }) => permission ?? []) ?? [];
  for (const { id } of removed) await client.request('permission/remove', { id });
  if (removed.some(({ kind }) => kind === 'agentChoice'))
    toast('warning', t('The agent still remembers its own choice. Start a new thread, and check its settings.'));
}

/** Lists what the user has allowed for good. They can add a rule, or take some back. */
export async function managePermissions(folder: Folder): Promise<void> {
  const client = folder.bundledClient(t('This runtime keeps its own settings. Change them in DotCraft.'));
  const items = (await client.request('permission/list', {})).permissions.map(permissionItem);
  const add: Item = { label: `$(add) ${t('Add a Command Rule…')}` };
  const chosen = await vscode.window.showQuickPick([add, ...items], {
    title: t('Standing Permissions'),
    placeHolder:
      items.length > 0
        ? t('Add a rule, or choose a permission to take back.')
        : t('Nothing in {0} is allowed without asking.', folder.name),
  });
  if (chosen) await (chosen === add ? addRule(folder) : takeBack(folder, items, chosen.permission));
}
