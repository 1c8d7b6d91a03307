import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { ThreadFact } from '../../../../protocol/threadFacts';
import type { FromPage, ToPage } from '../../../../state/chatMessages';
import { deferred, settlesWithin } from '../../../../system/async';
import { removeSecrets } from '../../../../system/logging/secrets';
import type { Chat } from '../chat';
import { chatView } from '../chatView';

/** Changes reach the page in batches, about as often as it can draw. */
const BATCH_MS = 25;
const PAGE_LOAD_MS = 10_000;
const MAX_PAGE_LOAD_MS = 160_000;

export type PageHandler = (chat: Chat, message: FromPage) => void;

function pageHtml(webview: vscode.Webview, dist: vscode.Uri, { tabId = '' }: Chat): string {
  const nonce = randomUUID();
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html><html lang="${vscode.env.language}"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${asset('chat.css')}"></head><body data-tab="${encodeURIComponent(tabId)}"><script nonce="${nonce}" src="${asset('chat.js')}"></script></body></html>`;
}

/** Loads the chat page into a webview, and keeps it told of one chat. */
export class ChatPage implements vscode.Disposable {
  private readonly loaded = deferred<void>();
  private isReady = false;
  /** The cursor was to go into the box while the page was still loading. */
  private owesFocus = false;
  private facts: ThreadFact[] = [];
  private shownView = '';
  private isViewOutdated = false;
  private listedFor: unknown[] = [];
  private timer?: NodeJS.Timeout;
  private loadTimer?: NodeJS.Timeout;
  private readonly listener: vscode.Disposable;

  constructor(
    private readonly chat: Chat,
    private readonly webview: vscode.Webview,
    handle: PageHandler,
  ) {
    const dist = vscode.Uri.joinPath(chat.services.app.context.extensionUri, 'dist');
    webview.options = { enableScripts: true, enableForms: false, enableCommandUris: false, localResourceRoots: [dist] };
    this.load(dist, PAGE_LOAD_MS);
    this.listener = webview.onDidReceiveMessage((message: FromPage) => {
      handle(chat, message);
      if (message.type === 'ready') this.start();
    });
    chat.on('target', this.reset).on('change', this.onChange).on('fact', this.onFact).on('message', this.onMessage);
  }

  async whenLoaded(): Promise<void> {
    await settlesWithin(this.loaded.promise, PAGE_LOAD_MS);
  }

  dispose(): void {
    this.isReady = false;
    this.loaded.resolve();
    clearTimeout(this.timer);
    clearTimeout(this.loadTimer);
    this.listener.dispose();
    this.chat
      .off('target', this.reset)
      .off('change', this.onChange)
      .off('fact', this.onFact)
      .off('message', this.onMessage);
  }

  /** VS Code fetches the script once, and tells nobody if that fails. Each try gets longer, for a slow link. */
  private load(dist: vscode.Uri, waitMs: number): void {
    this.webview.html = pageHtml(this.webview, dist, this.chat);
    this.loadTimer = setTimeout(() => {
      this.chat.services.app.log.info('The chat page did not start, and is loaded again.');
      this.load(dist, Math.min(2 * waitMs, MAX_PAGE_LOAD_MS));
    }, waitMs);
  }

  private start(): void {
    clearTimeout(this.loadTimer);
    this.isReady = true;
    this.post({ type: 'strings', strings: vscode.l10n.bundle ?? {} });
    this.reset();
    this.post({ type: 'draft', text: this.chat.draft.text });
    if (this.owesFocus) this.post({ type: 'focus' });
    this.owesFocus = false;
    this.loaded.resolve();
  }

  /** An agent can print a token, for instance by reading the workspace lock. */
  private post(message: ToPage): void {
    if (this.isReady) void this.webview.postMessage(JSON.parse(removeSecrets(JSON.stringify(message))));
  }

  private schedule(): void {
    if (this.isReady) this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.facts.length > 0) this.post({ type: 'facts', facts: this.facts.splice(0) });
    if (!this.isViewOutdated || !this.isReady) return;
    this.isViewOutdated = false;
    // That would start the agent in the folder, where a worktree's thread has no use for it.
    if (!this.chat.newWorktree) this.chat.agent.prefetchModels();
    this.listImportable();
    const view = chatView(this.chat, this.chat.services.app.folders.all);
    const serialized = JSON.stringify(view);
    if (serialized !== this.shownView) this.post({ type: 'view', view });
    this.shownView = serialized;
  }

  /** An empty chat asks when it opens, when its agents change, and once its own agent runs and so can answer. */
  private listImportable(): void {
    const { thread, folder, agent, catalog } = this.chat;
    const importable = thread ? undefined : folder?.threads.conversations?.importable;
    const reasons = [importable, agent, agent.models, catalog?.providers];
    if (reasons.every((reason, index) => reason === this.listedFor[index])) return;
    this.listedFor = reasons;
    // Asking for them by hand reports what goes wrong.
    importable?.refresh().catch(() => {});
  }

  private readonly reset = (): void => {
    this.facts = [];
    this.shownView = '';
    this.isViewOutdated = true;
    this.post({ type: 'transcript', transcript: this.chat.transcript });
    this.post({ type: 'changes', changes: this.chat.thread?.changes?.value });
    this.flush();
  };

  private readonly onChange = (): void => {
    this.isViewOutdated = true;
    this.schedule();
  };

  private readonly onFact = (fact: ThreadFact): void => {
    if (this.isReady) this.facts.push(fact);
    this.schedule();
  };

  /** It may refer to what is still in the batch. */
  private readonly onMessage = (message: ToPage): void => {
    this.owesFocus ||= message.type === 'focus' && !this.isReady;
    this.flush();
    this.post(message);
  };
}
