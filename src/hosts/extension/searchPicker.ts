import * as vscode from 'vscode';

/** A quick pick whose items come from `search`. Results for a text that has since changed are dropped. */
export function pickBySearch<Item extends vscode.QuickPickItem>(
  options: Partial<Pick<vscode.QuickPick<Item>, 'title' | 'placeholder' | 'matchOnDetail'>>,
  search: (text: string, show: (items: Item[]) => void, isCurrent: () => boolean) => Promise<void>,
  canPick: (item: Item) => boolean = () => true,
): Promise<Item | undefined> {
  const picker = Object.assign(vscode.window.createQuickPick<Item>(), options);
  return new Promise<Item | undefined>((resolve, reject) => {
    const update = (text: string): void => {
      const isCurrent = (): boolean => picker.value === text;
      picker.busy = true;
      search(text, items => isCurrent() && Object.assign(picker, { busy: false, items }), isCurrent).catch(reject);
    };
    picker.onDidChangeValue(update);
    picker.onDidAccept(() => picker.selectedItems.some(canPick) && resolve(picker.selectedItems[0]));
    picker.onDidHide(() => resolve(undefined));
    picker.show();
    update('');
  }).finally(() => picker.dispose());
}
