import type { Locator, Page } from 'playwright-core';
import { ChatPage } from './editorChat.mjs';
import { until } from './sandbox.mjs';

const PAGES = 'iframe.webview.ready[src*="dotcraft-hub"]';
const escapeRegExp = (text: string) => text.replace(/\W/g, '\\$&');

/** One window, driven as a user would. What it does to a chat, it does to the side bar's. */
export class EditorWindow extends ChatPage {
  readonly status: Locator;
  /** Its extension host. */
  hostPid?: number;

  constructor(readonly page: Page) {
    super(page.frameLocator(`${PAGES}[src*="purpose=webviewView"]`).frameLocator('#active-frame'));
    this.status = page.locator('.statusbar-item[id="dotcraft-hub.dotcraft-hub.dotcraft.status"]');
  }

  /** The chat in whichever tab has this text in its transcript. */
  chatInTab(text: string | RegExp) {
    return until(async () => {
      for (const frame of await this.page.locator(`${PAGES}:not([src*="purpose=webviewView"])`).all()) {
        const name = await frame.getAttribute('name');
        const tab = new ChatPage(this.page.frameLocator(`iframe[name="${name}"]`).frameLocator('#active-frame'));
        if ((await tab.chat.locator('.transcript').filter({ hasText: text }).count()) > 0) return tab;
      }
    });
  }

  seeStatus(text: string | RegExp) {
    return this.status.filter({ hasText: text }).waitFor();
  }

  seeInTooltip(text: string | RegExp) {
    return this.status.and(this.page.getByLabel(text)).waitFor();
  }

  async command(title: string) {
    // Keys are lost while a webview or a workbench that is still loading has the focus.
    await until(async () => {
      // A pointer that rests where the palette opens raises a tooltip, which covers the first entry.
      await this.page.mouse.move(0, 0);
      await this.page.locator('.part.statusbar').focus();
      await this.page.keyboard.press('F1');
      await this.#filterChoices(`>${title}`);
      // Of several commands that begin alike, the one used last comes first.
      const exact = this.page
        .locator('.quick-input-list .monaco-list-row')
        .filter({ has: this.page.locator('.label-name').filter({ hasText: new RegExp(`^${escapeRegExp(title)}$`) }) });
      await this.choice(title).waitFor({ timeout: 4000 });
      await ((await exact.count()) > 0 ? exact.first() : this.choice(title)).click({ timeout: 4000 });
      return true;
    });
  }

  /** Typed keys would land in the chat, if an earlier step moves the focus there just now. */
  async #filterChoices(text: string) {
    await this.quickInput.waitFor({ timeout: 2000 });
    await this.quickInput.evaluate((input: HTMLInputElement, value) => {
      input.value = value;
      input.dispatchEvent(new Event('input', { bubbles: true }));
    }, text);
  }

  /** For a command that ends with the focus in the composer. */
  async chatCommand(title: string) {
    await this.command(title);
    await this.composerHasFocus();
  }

  get quickInput() {
    return this.page.locator('.quick-input-box input');
  }

  choice(text: string | RegExp) {
    return this.page.locator('.quick-input-list .monaco-list-row').filter({ hasText: text }).first();
  }

  async enter(text: string, title?: string) {
    if (title) await this.page.locator('.quick-input-widget').getByText(title).first().waitFor();
    await this.quickInput.fill(text);
    await this.page.keyboard.press('Enter');
  }

  toast(text: string | RegExp) {
    return this.page.locator('.notification-toast').filter({ hasText: text });
  }

  /** Every notification since the last clearing, those whose toasts have hidden included. */
  async notifications() {
    await this.page.locator('[id="status.notifications"]').click();
    const center = this.page.locator('.notifications-center');
    await center.waitFor();
    const texts = await center.locator('.notification-list-item-message').allInnerTexts();
    await this.page.locator('[id="status.notifications"]').click();
    return texts;
  }

  clearNotifications() {
    return this.command('Notifications: Clear All Notifications');
  }

  /** Closes every tab, without saving, and clears the notifications. */
  async tidy() {
    const tabs = this.page.locator('.tabs-container .tab');
    for (let left = await tabs.count(); left > 0; left--) await this.command('View: Revert and Close Editor');
    await until(async () => (await tabs.count()) === 0);
    const bell = this.page.locator('[id="status.notifications"]');
    if ((await bell.getAttribute('aria-label')) !== 'No Notifications') await this.clearNotifications();
  }

  dialogButton(name: string) {
    return this.page.locator('.monaco-dialog-box').getByRole('button', { name, exact: true });
  }

  async showSidebar() {
    const entry = this.page
      .locator('.activitybar .action-item')
      .filter({ has: this.page.locator('a[aria-label^="DotCraft"]') });
    if ((await entry.getAttribute('aria-selected')) !== 'true') await entry.click();
  }

  pane(title: string) {
    return this.page
      .locator('.part.sidebar .pane')
      .filter({ has: this.page.locator('.pane-header .title', { hasText: title }) });
  }

  row(title: string, text: string | RegExp) {
    return this.pane(title).getByRole('treeitem').filter({ hasText: text }).first();
  }

  /** A thread's row by the state in which it is announced, such as `Failed`. */
  threadIn(state: string, name = '') {
    return this.pane('Threads')
      .getByRole('treeitem', { name: `${state} · ${name}` })
      .first();
  }

  async rowAction(title: string, text: string | RegExp, action: string) {
    const row = this.row(title, text);
    // The button shows only under the pointer, and a row can move away from there.
    await until(async () => {
      await row.hover();
      return row
        .getByRole('button', { name: action })
        .click({ timeout: 5000 })
        .then(
          () => true,
          () => false,
        );
    }, 45_000);
  }

  async contextMenu(target: Locator, entry: string, whileOpen?: () => unknown) {
    const item = this.page.getByRole('menuitem', { name: entry });
    // A row can move away from under the pointer, which then opens another menu or none.
    await until(async () => {
      if (await this.page.locator('.monaco-menu').isVisible()) await this.page.keyboard.press('Escape');
      await target.click({ button: 'right', timeout: 10_000 });
      await item.waitFor({ timeout: 10_000 });
      return true;
    }, 60_000);
    await whileOpen?.();
    // A menu ignores clicks for a moment after it opens.
    await until(async () => !(await item.isVisible()) || (await item.click({ timeout: 1000 })));
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
  }

  async openFile(name: string) {
    await this.command('Go to File...');
    await this.page.locator('.quick-input-box input[placeholder^="Search files"]').waitFor();
    await this.#filterChoices(name);
    await this.choice(name).click();
    await this.tab(name).waitFor();
    await this.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  tab(name: string | RegExp) {
    return this.page.locator('.tabs-container .tab').filter({ hasText: name }).first();
  }

  async editorText() {
    const lines = await this.page
      .locator('.editor-instance .view-lines')
      .first()
      .locator('.view-line')
      .evaluateAll(all => all.map(line => [parseInt(line.style.top), line.textContent] as const));
    return lines
      .sort(([a], [b]) => a - b)
      .map(([, text]) => text.replaceAll('\u00a0', ' '))
      .join('\n');
  }

  /** `where` is a key that moves the cursor, such as `Control+End`. */
  async typeInEditor(where: string, text: string) {
    await this.page.locator('.editor-instance .view-lines').first().click();
    await this.page.keyboard.press(where);
    await this.page.keyboard.type(text);
  }

  async newThread() {
    await this.showSidebar();
    await this.chatCommand('DotCraft: New Thread');
    await this.chat.locator('.empty').waitFor();
  }

  /** While a chat shows, its folder's threads raise no toasts. */
  async hideChat() {
    const bar = this.page.locator('.part.auxiliarybar');
    if (await bar.isVisible()) await this.command('View: Toggle Secondary Side Bar Visibility');
    await bar.waitFor({ state: 'hidden' });
  }

  async openThread(name: string | RegExp) {
    await this.showSidebar();
    const row = this.row('Threads', name);
    const folded = this.pane('Threads').locator('[aria-expanded="false"][aria-level="1"]').filter({ hasText: /\d$/ });
    // A thread whose state changes moves to another group, and a click can then land on another row.
    await until(async () => {
      for (const group of await folded.all()) await group.click({ timeout: 2000 });
      const label = (await row.locator('.label-name').innerText({ timeout: 5000 })).replace(/…$/, '');
      await row.click({ timeout: 5000 });
      const titles = [this.chat.locator('.thread-title h1'), this.page.locator('.tabs-container .tab.active')];
      const timeout = 15_000;
      await Promise.any(titles.map(title => title.filter({ hasText: label }).first().waitFor({ timeout })));
      return true;
    }, 60_000);
  }

  /** The chat's side bar is on the right, so it is its left edge that moves. */
  async resizeChat(width: number) {
    const { x, width: now } = await until(() => this.page.locator('.part.auxiliarybar').boundingBox());
    await this.page.mouse.move(x, 300);
    await this.page.mouse.down();
    await this.page.mouse.move(x + now - width, 300, { steps: 3 });
    await this.page.mouse.up();
  }

  async useTheme(theme: string, bodyClass: string) {
    await this.command('Preferences: Color Theme');
    await this.choice('Dark Modern').waitFor();
    await this.quickInput.fill(theme);
    await this.choice(theme).click();
    await this.chat.locator(`body.${bodyClass}`).waitFor();
  }

  close() {
    return this.page.close();
  }
}
