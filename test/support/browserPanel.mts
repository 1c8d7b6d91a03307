import type { BrowserContext, Page } from 'playwright-core';
import type * as vscode from 'vscode';
import { EventEmitter } from '../fakes/vscode.mjs';
import { ChatPage } from './editorChat.mjs';

/** Nothing listens here: the page's requests are answered within the browser's driver. */
const ORIGIN = 'http://127.0.0.1';

/** A webview view or panel whose content runs in a page of a real browser. */
export class BrowserPanel {
  visible = true;
  /** What the page's scripts have thrown. */
  errors: Error[] = [];
  readonly chatPage: Promise<ChatPage & { page: Page }>;
  readonly webview: Pick<vscode.Webview, 'html' | 'cspSource' | 'onDidReceiveMessage'> & {
    asWebviewUri(uri: vscode.Uri): string;
    postMessage(message: unknown): Promise<unknown>;
  };
  #messages = new EventEmitter();
  #disposed = new EventEmitter<void>();
  #stateChanged = new EventEmitter<void>();
  onDidDispose = this.#disposed.event;
  onDidChangeViewState = this.#stateChanged.event;
  onDidChangeVisibility = this.#stateChanged.event;

  constructor(
    context: BrowserContext,
    public title?: string,
  ) {
    // The extension sets the content within the same tick.
    const opened = context.newPage().then(page => this.#load(page));
    let posted: Promise<unknown> = opened;
    this.chatPage = opened.then(page => Object.assign(new ChatPage(page), { page }));
    this.webview = {
      html: '',
      cspSource: ORIGIN,
      asWebviewUri: uri => `${ORIGIN}/file${uri.path}`,
      onDidReceiveMessage: this.#messages.event,
      postMessage: message =>
        (posted = posted
          .then(async () => (await opened).evaluate(data => window.postMessage(data), message))
          // As in the editor, a message to a page that is gone is dropped.
          .catch(() => {})),
    };
  }

  async #load(page: Page) {
    page.on('pageerror', error => this.errors.push(error));
    await page.exposeFunction('toExtension', this.#messages.fire);
    await page.addInitScript(() => {
      const postMessage = (message: unknown) => void Reflect.get(window, 'toExtension')(message);
      Object.assign(window, { acquireVsCodeApi: () => ({ postMessage, setState() {} }) });
    });
    await page.route('**', route => {
      const [, file] = /^\/file(.+)/.exec(decodeURIComponent(new URL(route.request().url()).pathname)) ?? [];
      return route.fulfill(file ? { path: file } : { contentType: 'text/html', body: this.webview.html });
    });
    await page.goto(ORIGIN);
    return page;
  }

  setVisible(visible: boolean) {
    this.visible = visible;
    this.#stateChanged.fire();
  }

  reveal() {
    this.setVisible(true);
  }

  dispose() {
    this.#disposed.fire();
  }
}
