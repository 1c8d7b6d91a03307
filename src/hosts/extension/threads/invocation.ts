// The one way in which a command finds the thread that it is about.
import * as vscode from 'vscode';
import type { App } from '../app';
import type { ChangeTarget } from '../changes/target';
import type { Panels } from '../chat/panels/panels';
import { registerCommands, targetFolder, warnOfLostRow } from '../commands';
import type { Folder } from '../folder';
import { toast } from '../toasts';

export interface Invocation {
  folder: Folder;
  panels: Panels;
  threadId?: string;
  /** VS Code passes `undefined` for a row that is gone, which must not come to mean the active chat's thread. */
  isLostRow?: boolean;
}

export interface ThreadInvocation extends Invocation {
  threadId: string;
}

export type ThreadCommand = (invocation: Invocation, target?: ChangeTarget) => unknown;

/** An editor's menu passes a document's address, a comment's its widget, the chat and the tree a target, and the palette nothing. */
type Argument = ChangeTarget | vscode.Uri | vscode.CommentThread | undefined;

/** With `targetAt`, which finds the thread of a document, the active editor comes before the active chat. */
export function registerOnThreads(
  app: App,
  panels: Panels,
  commands: Record<string, ThreadCommand>,
  targetAt?: (uri: vscode.Uri | undefined) => ChangeTarget | undefined,
): void {
  const named = (given: Argument): ChangeTarget | undefined => {
    if (given instanceof vscode.Uri) return targetAt?.(given);
    return given && 'uri' in given ? targetAt?.(given.uri) : given;
  };
  for (const [name, command] of Object.entries(commands)) {
    const run = (...args: [Argument?]): unknown => {
      const isLostRow = args.length > 0 && !args[0];
      const active = targetAt?.(vscode.window.activeTextEditor?.document.uri) ?? panels.activeThread;
      const target = isLostRow ? undefined : (named(args[0]) ?? active);
      const folder = targetFolder(app, target ?? active);
      return command({ folder, panels, threadId: target?.threadId, isLostRow }, target);
    };
    registerCommands(app, { [name]: run });
  }
}

/** For a command that cannot do without a thread. */
export const onThread =
  (run: (invocation: ThreadInvocation, target: ChangeTarget) => unknown): ThreadCommand =>
  (invocation, target) => {
    if (target?.threadId) return run({ ...invocation, threadId: target.threadId }, target);
    return invocation.isLostRow ? warnOfLostRow() : toast('info', vscode.l10n.t('Open a thread first.'));
  };
