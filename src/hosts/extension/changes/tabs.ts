import * as vscode from 'vscode';

export const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(group => group.tabs);

/** It takes a test and not tabs, because VS Code may replace the object of every tab when one opens. */
export const closeTabs = (matches: (tab: vscode.Tab) => boolean): Thenable<boolean> =>
  vscode.window.tabGroups.close(allTabs().filter(matches), true);
