// What the user is asked before a message goes. Each function gives false when they would rather not send yet.
import * as vscode from 'vscode';
import type { OpenThread } from '../../../../client/threads/openThread';
import type { ThreadConfig } from '../../../../protocol/threads';
import { relativeInside } from '../../../../system/fs/paths';
import type { Folder } from '../../folder';
import { mayLeaveTerminal } from '../../threads/inTerminal';
import { ask, commandAction, toast } from '../../toasts';
import type { ChatServices } from '../chat';

const { t } = vscode.l10n;

/** The hint about unsaved files comes once for each folder. */
const hinted = new WeakSet<Folder>();

async function offerToSave(
  { links }: ChatServices,
  folder: Folder,
  worktree: string | undefined,
  { providerId, sandbox }: ThreadConfig,
): Promise<boolean> {
  const isLinked = await links.ensure(folder);
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) =>
      isDirty && (worktree ? uri.scheme === 'file' && !!relativeInside(worktree, uri.fsPath) : folder.contains(uri)),
  );
  if (unsaved.length === 0) return true;
  // Just after a start or a restart, the runtime has not yet said what its agents can do.
  const catalog = folder.threads.conversations?.catalog;
  await catalog?.loadProviders();
  const provider = catalog?.provider(providerId);
  if (isLinked && provider?.usesEditorFiles && !sandbox) {
    if (!provider.readToolUsesDisk || hinted.has(folder)) return true;
    hinted.add(folder);
    const hint = t(
      '{0} edits your unsaved text, but reads whole files from the disk. Save them, or add a selection, to show it what you typed.',
      provider.displayName ?? provider.id,
    );
    toast('info', hint, commandAction(t('Save All'), 'workbench.action.files.saveAll'));
    return true;
  }
  const names = unsaved.map(({ uri }) => vscode.workspace.asRelativePath(uri, false)).join(', ');
  const [save, sendAnyway] = [t('Save and Send'), t('Send Without Saving')];
  const detail = t('This agent reads files from the disk, so it does not see your unsaved changes in {0}.', names);
  const choice = await ask(t('Save your files first?'), detail, save, sendAnyway);
  if (choice !== save) return choice === sendAnyway;
  await Promise.all(unsaved.map(async document => document.save()));
  if (unsaved.some(document => document.isDirty))
    throw new Error(t('Not every file could be saved, so the message was not sent.'));
  return true;
}

/** A new thread has only the settings that it is going to get. */
export async function maySend(
  services: ChatServices,
  folder: Folder,
  thread: OpenThread | undefined,
  config = thread?.transcript?.thread.configuration ?? {},
): Promise<boolean> {
  if (!(await offerToSave(services, folder, thread?.transcript?.thread.worktree?.path, config))) return false;
  return !thread || mayLeaveTerminal(thread);
}
