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
  /** For a screen reader, where the label and the description do not say it all. */
  spoken?: string;
  icon?: string;
  color?: string;
  /** Words that the manifest's menus test for. */
  offers?: (string | false | undefined)[];
  command?: string;
  expanded?: boolean;
  children?: TreeNode[];
}

type Matcher = (node: TreeNode) => boolean;

interface Tree {
  view: vscode.TreeView<TreeNode>;
  redraw: () => void;
  shows: (matches: Matcher) => boolean;
  highlight: (matches: Matcher) => void;
}

let commandCount = 0;

/**
 * VS Code forgets a row's arguments at each redraw, and a click that is on its way then fails. So each target gets a
 * command of its own, which needs none.
 */
function rowCommands({ subscriptions }: vscode.ExtensionContext): (node: TreeNode) => vscode.Command | undefined {
  const ids = new Map<string, string>();
  return ({ command, path, threadId, automationId }) => {
    if (!command) return undefined;
    const key = JSON.stringify([command, path, threadId, automationId]);
    const id = ids.get(key) ?? `_dotcraft.row.${commandCount++}`;
    const run = (): unknown => vscode.commands.executeCommand(command, { path, threadId, automationId });
    if (!ids.has(key)) subscriptions.push(vscode.commands.registerCommand(id, run));
    ids.set(key, id);
    return { command: id, title: '' };
  };
}

function treeItem(node: TreeNode, command: vscode.Command | undefined): vscode.TreeItem {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const { id, label, description, tooltip, spoken, icon, color, offers } = node;
  return {
    id,
    label: redact(label),
    description: description && redact(description),
    tooltip: redact(tooltip ?? [label, description].filter(Boolean).join(' ')),
    accessibilityInformation: { label: redact(spoken ?? [label, description].filter(Boolean).join(', ')) },
    iconPath: icon ? new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined) : undefined,
    contextValue: offers?.filter(Boolean).join(' '),
    command,
    collapsibleState: !node.children?.length ? None : node.expanded ? Expanded : Collapsed,
  };
}

function pathTo(nodes: TreeNode[], matches: Matcher): TreeNode[] {
  for (const node of nodes) {
    const below = pathTo(node.children ?? [], matches);
    if (matches(node) || below.length > 0) return [node, ...below];
  }
  return [];
}

const flatten = (nodes: TreeNode[]): TreeNode[] => nodes.flatMap(node => [node, ...flatten(node.children ?? [])]);
const shapeOf = (nodes: TreeNode[]): string =>
  flatten(nodes)
    .map(({ id, children }) => `${id} ${children?.length}`)
    .join('\n');
const contentOf = (node: TreeNode): string => JSON.stringify({ ...node, children: undefined });

/** Brings the rows that VS Code holds up to date, and gives those that changed. It knows a row by its object. */
function updateRows(drawn: TreeNode[], next: TreeNode[]): TreeNode[] {
  const fresh = flatten(next);
  return flatten(drawn).filter((row, index) => {
    const now = fresh[index] ?? row;
    if (contentOf(row) === contentOf(now)) return false;
    const { children } = row;
    for (const key of Object.keys(row)) Reflect.deleteProperty(row, key);
    Object.assign(row, now, { children });
    return true;
  });
}

/** A tree that is drawn from state each time. `beforeMove` runs when rows are about to come, go or move. */
export function createTree(
  context: vscode.ExtensionContext,
  viewId: string,
  roots: () => TreeNode[],
  beforeMove?: () => void,
): Tree {
  const changed = new vscode.EventEmitter<TreeNode[] | undefined>();
  /** Undefined while the view has yet to ask for its rows, which it then gets as they are by then. */
  let drawn: TreeNode[] | undefined;
  const draw = (): TreeNode[] => {
    // VS Code can reveal only rows that it has been given.
    setImmediate(select);
    return (drawn ??= roots());
  };
  const commandOf = rowCommands(context);
  const view = vscode.window.createTreeView<TreeNode>(viewId, {
    canSelectMany: viewId === 'dotcraft.threads',
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: node => treeItem(node, commandOf(node)),
      getParent: ({ id }) => pathTo(drawn ?? [], node => node.id === id).at(-2),
      getChildren: node => (node ? node.children : draw()),
    },
  });
  /** A click on a row that is being redrawn is lost, so only the rows that have changed are. */
  const update = (): void => {
    timer = undefined;
    if (!drawn) return;
    const next = roots();
    if (shapeOf(drawn) !== shapeOf(next)) {
      beforeMove?.();
      const parentIn = (nodes: TreeNode[]): unknown => highlighted && pathTo(nodes, highlighted).at(-2)?.id;
      // A row that moves to another parent loses its highlight.
      if (parentIn(drawn) !== parentIn(roots()) && view.selection.length < 2) wanted = highlighted;
      drawn = undefined;
      return changed.fire(undefined);
    }
    const rows = updateRows(drawn, next);
    if (rows.length > 0) changed.fire(rows);
    select();
  };
  let timer: NodeJS.Timeout | undefined;
  const redraw = (): void => void (timer ??= setTimeout(update, REDRAW_DELAY_MS));
  /** The row to highlight as soon as it is on show. */
  let wanted: Matcher | undefined;
  let highlighted: typeof wanted;
  const select = (): void => {
    const node = wanted && drawn && !timer && view.visible ? pathTo(drawn, wanted).at(-1) : undefined;
    if (!node) return;
    wanted = undefined;
    // A redraw may overtake this, which costs only the highlight.
    view.reveal(node, { select: true, focus: false }).then(undefined, () => {});
  };
  context.subscriptions.push(view, changed, view.onDidChangeVisibility(select), { dispose: () => clearTimeout(timer) });
  const highlight = (matches: Matcher): void => {
    wanted = highlighted = matches;
    select();
  };
  return { view, redraw, highlight, shows: matches => view.visible && flatten(drawn ?? []).some(matches) };
}
