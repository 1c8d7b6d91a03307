import type { Locator, Page } from 'playwright-core';
import { until } from './sandbox.mjs';

/** The review or the proposed edit that a window shows, driven as a user would. */
export class ReviewPage {
  constructor(readonly page: Page) {}

  line(text: string | RegExp): Locator {
    return this.page.locator('.editor.modified .view-line').filter({ hasText: text }).first();
  }

  widget(text: string): Locator {
    return this.page.locator('.review-widget').filter({ hasText: text });
  }

  lenses(text: string): Locator {
    return this.page.locator('.multiDiffEntry:visible .codelens-decoration:visible').getByText(text);
  }

  statusItem(text: string): Locator {
    return this.page.locator('.statusbar-item').filter({ hasText: text });
  }

  /** Leaves the text in the box of a new comment. */
  async beginComment(code: RegExp, text: string) {
    const glyphs = this.page.locator('.editor.modified .comment-range-glyph.line-hover');
    // The `+` shows only beside the pointer, and stays in the editors that the diff keeps off screen.
    await until(async () => {
      await this.line(code).hover({ position: { x: 5, y: 8 } });
      const [line, ...boxes] = await Promise.all(
        [this.line(code), ...(await glyphs.all())].map(found => found.boundingBox({ timeout: 2000 }).catch(() => {})),
      );
      const plus = boxes.find(box => line && box && Math.abs(line.y - box.y) <= 4);
      if (!plus) return false;
      await this.page.mouse.click(plus.x + plus.width / 2, plus.y + plus.height / 2);
      return true;
    });
    await this.#type(text);
  }

  /** Leaves the new text in the comment's box. */
  async beginEdit(oldText: string, text: string) {
    await this.widget(oldText).getByText(oldText).hover();
    await this.widget(oldText).getByRole('button', { name: 'Edit Comment' }).click();
    await this.#type(text);
  }

  button(name: string): Locator {
    return this.page.locator('.review-widget .monaco-button:not(.disabled):visible').getByText(name);
  }

  async finish(button: 'Add Comment' | 'Save Comment', text: string) {
    await this.button(button).click();
    await this.widget('Not sent yet').locator('.comment-body:visible').getByText(text).waitFor();
  }

  async comment(code: RegExp, text: string) {
    await this.beginComment(code, text);
    await this.finish('Add Comment', text);
  }

  async #type(text: string) {
    await this.page.locator('.review-widget .monaco-editor.focused').waitFor();
    await this.page.keyboard.press('Control+A');
    await this.page.keyboard.insertText(text);
  }
}
