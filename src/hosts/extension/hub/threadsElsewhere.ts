// Leads to a thread in a folder that this window does not have. A note on disk tells the window that has it.
import fs from 'node:fs';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { readStored, writeJsonFile } from '../../../system/fs/jsonFile';
import { ownPath } from '../../../system/fs/paths';
import type { App } from '../app';
import { onRow, registerCommands, type Target } from '../commands';
import { localFolderAt } from './activity';

/** Long enough for a new window to start, and for its user to trust the folder. */
const NOTE_LASTS_MS = 2 * 60_000;
const storedNote = z.object({ version: z.literal(1), path: z.string(), threadId: z.string(), at: z.number() });

export function registerThreadsElsewhere(app: App): void {
  const file = ownPath(app.home, 'open-thread.json');
  const open = ({ path, threadId }: Target): unknown =>
    vscode.commands.executeCommand('dotcraft.openThread', { path, threadId });
  const takeNote = (): void => {
    const note = readStored(file, storedNote).value;
    if (!note || Date.now() - note.at > NOTE_LASTS_MS) return;
    if (!localFolderAt(app, note.path)?.threads.conversations) return;
    fs.rmSync(file, { force: true });
    open(note);
  };
  app.folders.on('state', takeNote);
  app.context.subscriptions.push(vscode.window.onDidChangeWindowState(({ focused }) => focused && takeNote()));
  registerCommands(app, {
    goToThread: onRow(({ path = '', threadId }) => {
      if (localFolderAt(app, path)) return open({ path, threadId });
      writeJsonFile(file, { version: 1, path, threadId, at: Date.now() });
      return vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(path), { forceNewWindow: true });
    }),
  });
}
