import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { ThreadFact } from '../../../protocol/threadFacts';
import type { FromPage, ToPage } from '../../../state/chatMessages';
import { deferred, settlesWithin } from '../../../system/async';
import { removeSecrets } from '../../../system/secrets';
import type { App } from '../app';
import { threadName } from '../threads/threadText';
import { asText } from '../toasts';
import type { Chat } from './chat';
import { chatViewState } from './chatViewState';
import type { Composer } from './composer';

export const CHAT_VIEW_ID = 'dotcraft.chat';
/** Changes reach the page in batches, about as often as it can draw. */
const BATCH_MS = 25;
const PAGE_LOAD_MS = 10_000;

function pageHtml(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; font-src ${webview.cspSource}; img-src data:; base-uri 'none'; form-action 'none'`;
  return `<!doctype html><html lang="${vscode.env.language}"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${asset('chat.css')}"></head><body><script nonce="${nonce}" src="${asset('chat.js')}"></script></body></html>`;
}

/** Hosts the chat page, and keeps it told of the chat's state. */
export class ChatWebview implements vscode.WebviewViewProvider {
  onMessage: (message: FromPage) => void = () => {};
  private view?: vscode.WebviewView;
  private ready = deferred<void>();
  private facts: ThreadFact[] = [];
  private shownView = '';
  private viewOutdated = false;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly app: App,
    private readonly chat: Chat,
    private readonly composer: Composer,
  ) {
    chat.surface = { visible: () => this.view?.visible ?? false, focus: () => this.focus() };
    chat.on('target', () => this.reset()).on('change', () => this.schedule(true));
    chat.on('fact', fact => {
      this.facts.push(fact);
      this.schedule(fact.type === 'snapshot');
    });
    composer.on('change', () => this.schedule(true)).on('sent', text => this.post({ type: 'sent', text }));
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const dist = vscode.Uri.joinPath(this.app.context.extensionUri, 'dist');
    this.view = view;
    view.webview.options = {
      enableScripts: true,
      enableForms: false,
      enableCommandUris: false,
      localResourceRoots: [dist],
    };
    view.webview.html = pageHtml(view.webview, dist);
    view.webview.onDidReceiveMessage((message: FromPage) => {
      if (message.type !== 'ready') return this.onMessage(message);
      this.post({ type: 'strings', strings: vscode.l10n.bundle ?? {} });
      this.reset();
      this.ready.resolve();
    });
    view.onDidChangeVisibility(() => view.visible && void this.chat.refreshCatalog());
    view.onDidDispose(() => {
      this.view = undefined;
      this.ready = deferred();
    });
    this.chat.start();
  }

  /** An agent can print a token, for instance by reading the workspace lock. */
  post(message: ToPage): void {
    if (this.view) void this.view.webview.postMessage(JSON.parse(removeSecrets(JSON.stringify(message))));
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${CHAT_VIEW_ID}.focus`);
    await settlesWithin(this.ready.promise, PAGE_LOAD_MS);
    this.post({ type: 'focus' });
  }

  private reset(): void {
    this.facts = [];
    this.shownView = '';
    this.post({ type: 'transcript', transcript: this.chat.transcript });
    // While a first message creates its thread, the page's text is newer than ours.
    if (!this.composer.isCreatingThread) this.post({ type: 'draft', text: this.composer.draft.text });
    this.viewOutdated = true;
    this.flush();
  }

  private schedule(viewOutdated: boolean): void {
    this.viewOutdated ||= viewOutdated;
    this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.facts.length > 0) this.post({ type: 'facts', facts: this.facts.splice(0) });
    if (!this.view || !this.viewOutdated) return;
    this.viewOutdated = false;
    const { transcript } = this.chat;
    this.view.description = transcript && asText(threadName(transcript.thread));
    const view = chatViewState(this.app, this.chat, this.composer);
    const serialized = JSON.stringify(view);
    if (serialized !== this.shownView) this.post({ type: 'view', view });
    this.shownView = serialized;
  }
}
