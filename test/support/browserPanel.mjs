import { EventEmitter } from '../fakes/vscode.mjs';
import { ChatPage } from './editorChat.mjs';

/** Nothing listens here: the page's requests are answered within the browser's driver. */
const ORIGIN = 'http://127.0.0.1';

/** A webview view or panel whose content runs in a page of a real browser. */
export class BrowserPanel {
  visible = true;
  /** What the page's scripts have thrown. */
  errors = [];
  #messages = new EventEmitter();
  #disposed = new EventEmitter();
  #stateChanged = new EventEmitter();
  onDidDispose = this.#disposed.event;
  onDidChangeViewState = this.#stateChanged.event;
  onDidChangeVisibility = this.#stateChanged.event;

  constructor(context, title) {
    this.title = title;
    // The extension sets the content within the same tick.
    const opened = context.newPage().then(page => this.#load(page));
    let posted = opened;
    this.chatPage = opened.then(page => Object.assign(new ChatPage(page), { page }));
    this.webview = {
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

  async #load(page) {
    page.on('pageerror', error => this.errors.push(error));
    await page.exposeFunction('toExtension', this.#messages.fire);
    await page.addInitScript(() => {
      window.acquireVsCodeApi = () => ({ postMessage: message => void window.toExtension(message), setState() {} });
    });
    await page.route('**', route => {
      const [, file] = /^\/file(.+)/.exec(decodeURIComponent(new URL(route.request().url()).pathname)) ?? [];
      return route.fulfill(file ? { path: file } : { contentType: 'text/html', body: this.webview.html });
    });
    await page.goto(ORIGIN);
    return page;
  }

  setVisible(visible) {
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
