import * as vscode from 'vscode';
import { redact } from '../../system/logging/secrets';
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

function pathTo(nodes: TreeNode[], matches: (node: TreeNode) => boolean): TreeNode[] {
  for (const node of nodes) {
    const below = pathTo(node.children ?? [], matches);
    if (matches(node) || below.length > 0) return [node, ...below];
  }
  return [];
}

/** A tree that is drawn from state each time. */
export function createTree(
  context: vscode.ExtensionContext,
  viewId: string,
  roots: () => TreeNode[],
): { view: vscode.TreeView<TreeNode>; redraw: () => void; highlight: (matches: (node: TreeNode) => boolean) => void } {
  const changed = new vscode.EventEmitter<void>();
  /** Undefined while the view has yet to ask for its rows, which it then gets as they are by then. */
  let drawn: string | undefined;
  const draw = (): TreeNode[] => {
    const nodes = roots();
    drawn = JSON.stringify(nodes);
    // VS Code can reveal only rows that it has been given.
    setImmediate(select);
    return nodes;
  };
  const view = vscode.window.createTreeView<TreeNode>(viewId, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: treeItem,
      getParent: ({ id }) => pathTo(roots(), node => node.id === id).at(-2),
      getChildren: node => (node ? node.children : draw()),
    },
  });
  let timer: NodeJS.Timeout | undefined;
  const redraw = (): void => {
    timer ??= setTimeout(() => {
      timer = undefined;
      // A click that arrives during a redraw loses its row, so there is none without need.
      if (drawn === undefined || drawn === JSON.stringify(roots())) return;
      drawn = undefined;
      changed.fire();
    }, REDRAW_DELAY_MS);
  };
  context.subscriptions.push(view, changed, { dispose: () => clearTimeout(timer) });
  /** The row to highlight as soon as it is on show. */
  let wanted: ((node: TreeNode) => boolean) | undefined;
  const select = (): void => {
    const nodes = wanted && view.visible ? roots() : [];
    const node = wanted && drawn === JSON.stringify(nodes) ? pathTo(nodes, wanted).at(-1) : undefined;
    if (!node) return;
    wanted = undefined;
    // A redraw may overtake this, which costs only the highlight.
    view.reveal(node, { select: true, focus: false }).then(undefined, () => {});
  };
  context.subscriptions.push(view.onDidChangeVisibility(select));
  const highlight = (matches: (node: TreeNode) => boolean): void => {
    wanted = matches;
    select();
  };
  return { view, redraw, highlight };
}
