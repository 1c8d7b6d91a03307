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
  /** The folder's threads that are selected in the tree, if they are several. */
  selected?: string[];
  /** VS Code passes `undefined` for a row that is gone, which must not come to mean the active chat's thread. */
  isLostRow?: boolean;
}

export interface ThreadInvocation extends Invocation {
  threadId: string;
}

export type ThreadCommand = (invocation: Invocation, target?: ChangeTarget) => unknown;

/** An editor's menu passes a document's address, a comment's its widget, the chat and the tree a target, and the palette nothing. */
type Argument = ChangeTarget | vscode.Uri | vscode.CommentThread | undefined;

/** A tree passes its selected rows after the one that was clicked. */
function selectedWith(clicked: ChangeTarget | undefined, rows: unknown): string[] | undefined {
  const targets = Array.isArray(rows) ? (rows as (Partial<ChangeTarget> | undefined)[]) : [];
  const ids = targets.flatMap(row => (row?.path === clicked?.path ? (row?.threadId ?? []) : []));
  return ids.length > 1 && ids.includes(clicked?.threadId ?? '') ? ids : undefined;
}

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
    const run = (...args: [Argument?, unknown?]): unknown => {
      const isLostRow = args.length > 0 && !args[0];
      const active = targetAt?.(vscode.window.activeTextEditor?.document.uri) ?? panels.activeThread;
      const target = isLostRow ? undefined : (named(args[0]) ?? active);
      const folder = targetFolder(app, target ?? active);
      const selected = selectedWith(target, args[1]);
      return command({ folder, panels, threadId: target?.threadId, selected, isLostRow }, target);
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
