import { until } from './sandbox.mjs';

/** One window, driven as a user would. Each `see…` waits until something is on screen, and fails if it never is. */
export class EditorWindow {
  constructor(page) {
    this.page = page;
    this.status = page.locator('.statusbar-item[id="dotcraft-hub.dotcraft-hub.dotcraft.status"]');
    this.chat = page.frameLocator('iframe.webview.ready[src*="dotcraft-hub"]').frameLocator('#active-frame');
    this.composer = this.chat.locator('textarea');
  }

  seeStatus(text) {
    return this.status.filter({ hasText: text }).waitFor();
  }

  async command(title) {
    // Keys are lost while a webview or a workbench that is still loading has the focus.
    await until(async () => {
      // A pointer that rests where the palette opens raises a tooltip, which covers the first entry.
      await this.page.mouse.move(0, 0);
      await this.page.locator('.part.statusbar').focus();
      await this.page.keyboard.press('F1');
      await this.#filterChoices(`>${title}`);
      await this.choice(title).click({ timeout: 4000 });
      return true;
    });
  }

  /** Typed keys would land in the chat, if an earlier step moves the focus there just now. */
  async #filterChoices(text) {
    await this.quickInput.waitFor({ timeout: 2000 });
    await this.quickInput.evaluate((input, value) => {
      input.value = value;
      input.dispatchEvent(new Event('input', { bubbles: true }));
    }, text);
  }

  /** For a command that ends with the focus in the composer. */
  async chatCommand(title) {
    await this.command(title);
    await this.composerHasFocus();
  }

  composerHasFocus() {
    return until(() => this.composer.evaluate(input => document.hasFocus() && document.activeElement === input));
  }

  get quickInput() {
    return this.page.locator('.quick-input-box input');
  }

  choice(text) {
    return this.page.locator('.quick-input-list .monaco-list-row').filter({ hasText: text }).first();
  }

  async enter(text, title) {
    if (title) await this.page.locator('.quick-input-widget').getByText(title).first().waitFor();
    await this.quickInput.fill(text);
    await this.page.keyboard.press('Enter');
  }

  toast(text) {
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

  dialogButton(name) {
    return this.page.locator('.monaco-dialog-box').getByRole('button', { name, exact: true });
  }

  async showSidebar() {
    const entry = this.page
      .locator('.activitybar .action-item')
      .filter({ has: this.page.locator('a[aria-label^="DotCraft"]') });
    if ((await entry.getAttribute('aria-selected')) !== 'true') await entry.click();
  }

  pane(title) {
    return this.page
      .locator('.part.sidebar .pane')
      .filter({ has: this.page.locator('.pane-header .title', { hasText: title }) });
  }

  row(title, text) {
    return this.pane(title).getByRole('treeitem').filter({ hasText: text }).first();
  }

  async rowAction(title, text, action) {
    await this.row(title, text).hover();
    await this.row(title, text).getByRole('button', { name: action }).click();
  }

  async contextMenu(target, entry, whileOpen) {
    await target.click({ button: 'right' });
    const item = this.page.getByRole('menuitem', { name: entry });
    await item.waitFor();
    await whileOpen?.();
    // A menu ignores clicks for a moment after it opens.
    await until(async () => !(await item.isVisible()) || (await item.click({ timeout: 1000 })));
  }

  async reload() {
    await Promise.all([this.page.waitForEvent('load'), this.command('Developer: Reload Window')]);
  }

  async openFile(name) {
    await this.command('Go to File...');
    await this.page.locator('.quick-input-box input[placeholder^="Search files"]').waitFor();
    await this.#filterChoices(name);
    await this.choice(name).click();
    await this.tab(name).waitFor();
    await this.page.locator(`.monaco-editor.focused[data-uri$="${name}"]`).waitFor();
  }

  tab(name) {
    return this.page.locator('.tabs-container .tab').filter({ hasText: name }).first();
  }

  async editorText() {
    const lines = await this.page
      .locator('.editor-instance .view-lines')
      .first()
      .locator('.view-line')
      .evaluateAll(all => all.map(line => [parseInt(line.style.top), line.textContent]));
    return lines
      .sort(([a], [b]) => a - b)
      .map(([, text]) => text.replaceAll('\u00a0', ' '))
      .join('\n');
  }

  /** `where` is a key that moves the cursor, such as `Control+End`. */
  async typeInEditor(where, text) {
    await this.page.locator('.editor-instance .view-lines').first().click();
    await this.page.keyboard.press(where);
    await this.page.keyboard.type(text);
  }

  async newThread() {
    await this.chatCommand('DotCraft: New Thread');
    await this.chat.locator('.empty p').waitFor();
  }

  async send(text) {
    await this.chat.locator('.toolbar button:enabled .codicon-send').waitFor();
    await this.composer.fill(text);
    await this.composer.press('Enter');
  }

  button(name) {
    return this.chat.getByRole('button', { name, exact: true });
  }

  seeInChat(text, selector = '.row') {
    return this.chat.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  turnEnds() {
    return this.chat.locator('.working').waitFor({ state: 'detached' });
  }

  async widenSidebar(width) {
    const { x, width: now } = await this.page.locator('.part.sidebar').boundingBox();
    await this.page.mouse.move(x + now, 20 + 30);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width, 50, { steps: 3 });
    await this.page.mouse.up();
  }

  close() {
    return this.page.close();
  }
}
