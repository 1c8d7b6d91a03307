import * as vscode from 'vscode';
import { redact } from '../../system/secrets';
import type { Target } from './commands';

const REDRAW_DELAY_MS = 30;

/** A tree row as plain data. Commands from its menus receive it as their target. */
export interface TreeNode extends Target {
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  color?: string;
  /** Words that the manifest's menus test for. */
  offers?: (string | false | undefined)[];
  command?: string;
  expanded?: boolean;
  children?: TreeNode[];
}

function treeItem(node: TreeNode): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const { id, label, description, tooltip, icon, color, offers, command, path, threadId } = node;
  return {
    id,
    label: redact(label),
    description: description && redact(description),
    tooltip: redact(tooltip ?? [label, description].filter(Boolean).join(' ')),
    accessibilityInformation: { label: redact([label, description].filter(Boolean).join(', ')) },
    iconPath: icon ? new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined) : undefined,
    contextValue: offers?.filter(Boolean).join(' '),
    command: command ? { command, title: '', arguments: [{ path, threadId }] } : undefined,
    collapsibleState: !node.children?.length ? None : node.expanded ? Expanded : Collapsed,
  };
}

/** A tree that is drawn from state each time, and holds none. */
export function createTree(
  context: vscode.ExtensionContext,
  viewId: string,
  roots: () => TreeNode[],
): { view: vscode.TreeView<TreeNode>; redraw: () => void } {
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<TreeNode>(viewId, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: treeItem,
      getChildren: node => (node ? node.children : roots()),
    },
  });
  let timer: NodeJS.Timeout | undefined;
  const redraw = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      changed.fire();
    }, REDRAW_DELAY_MS);
  };
  context.subscriptions.push(view, changed, { dispose: () => clearTimeout(timer) });
  return { view, redraw };
}
