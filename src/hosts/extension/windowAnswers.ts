import * as vscode from 'vscode';

/**
 * Stays pending while the window is frozen or cut off, and is false if this host is ended meanwhile.
 * An extension host can outlive its window by hours, even after a reload, and no event says so.
 */
export const windowAnswers = (): Thenable<boolean> =>
  vscode.commands.executeCommand('noop').then(
    () => true,
    () => false,
  );
