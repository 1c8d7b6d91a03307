import * as vscode from 'vscode';
import type { App } from '../app';
import { registerCommands, targetFolder } from '../commands';
import { toast } from '../toasts';
import type { changeCommands, CommandContext } from './changeCommands';
import { registerReviews } from './registerReviews';
import { reportSaves } from './saves';
import { activeSide, sideAt, type ChangeTarget } from './target';

const { t } = vscode.l10n;

type Name = keyof typeof changeCommands;
const NAMES: Name[] = [
  'reviewChanges',
  'revertFile',
  'revertHunk',
  'undoTurn',
  'undoToHere',
  'redo',
  'stageChanges',
  'includeChanges',
  'excludeChanges',
  'toggleViewed',
  'chooseViewed',
];

interface Chats extends Pick<CommandContext, 'restoreMessage'> {
  /** The thread of the chat that was used last. */
  current: () => ChangeTarget | undefined;
}

export function registerChanges(app: App, { current, restoreMessage }: Chats): void {
  const reviews = registerReviews(app);
  reportSaves(app);
  // An editor's menu passes its document's address, and the palette nothing.
  const run = async (name: Name, given?: ChangeTarget | vscode.Uri): Promise<void> => {
    const inEditor = /^revert|Viewed$/.test(name) ? activeSide() : undefined;
    const target = (given instanceof vscode.Uri ? sideAt(given) : given) ?? inEditor ?? current();
    if (!target?.threadId) return toast('info', t('Open a thread first.'));
    const context = { app, folder: targetFolder(app, target), reviews: await reviews(), restoreMessage };
    await (await import('./changeCommands')).changeCommands[name](context, target);
  };
  registerCommands(app, Object.fromEntries(NAMES.map(name => [name, (given?: ChangeTarget) => run(name, given)])));
}
