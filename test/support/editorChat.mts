import type { FrameLocator, Locator, Page } from 'playwright-core';
import { until } from './sandbox.mjs';

/** One chat page, driven as a user would. Each `see…` waits until something is on screen, and fails if it never is. */
export class ChatPage {
  readonly composer: Locator;
  readonly recentThreads: Locator;

  constructor(readonly chat: FrameLocator | Page) {
    this.composer = chat.locator('textarea');
    this.recentThreads = chat.getByRole('region', { name: 'Recent threads' });
  }

  composerHasFocus() {
    return until(() => this.composer.evaluate(input => document.hasFocus() && document.activeElement === input));
  }

  async send(text: string) {
    await this.chat.locator('.composer.ready').waitFor();
    await this.composer.fill(text);
    await this.composer.press('Enter');
  }

  button(name: string) {
    return this.chat.getByRole('button', { name, exact: true });
  }

  seeInChat(text: string | RegExp, selector = '.row') {
    return this.chat.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  /** The card that waits, once it takes clicks. */
  async seeCard(text: string | RegExp) {
    const card = this.chat.locator('.prompt').filter({ hasText: text });
    await card.locator('.actions > .secondary:enabled').first().waitFor();
    return card;
  }

  draft() {
    return this.composer.inputValue();
  }

  texts(selector: string) {
    return this.chat.locator(selector).allInnerTexts();
  }

  turnEnds() {
    return this.chat.locator('main:not([data-busy])').waitFor();
  }
}
