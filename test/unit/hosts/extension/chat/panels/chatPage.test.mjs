import { EventEmitter } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ChatPage } from '../../../../../../src/hosts/extension/chat/panels/chatPage';
import { Uri } from '../../../../../fakes/vscode.mjs';

vi.mock('../../../../../../src/hosts/extension/chat/chatView', () => ({ chatView: () => ({}) }));

function loadingPage() {
  const services = { app: { context: { extensionUri: Uri.file('/extension') }, folders: {}, log: { info() {} } } };
  const chat = Object.assign(new EventEmitter(), { services, agent: { prefetchModels() {} }, draft: { text: '' } });
  const page = { chat, received: [] };
  const webview = {
    asWebviewUri: uri => uri,
    onDidReceiveMessage: listener => (page.finishLoading = () => listener({ type: 'ready' })),
    postMessage: ({ type }) => page.received.push(type),
  };
  new ChatPage(chat, webview, () => {});
  return Object.assign(page, { webview });
}

test('a page that was slow to load still gets the focus that was meant for it', () => {
  const { chat, finishLoading, received } = loadingPage();
  chat.emit('message', { type: 'focus' });
  finishLoading();
  expect(received.at(-1)).toBe('focus');
});

test('a page that loads by itself takes no focus', () => {
  const { finishLoading, received } = loadingPage();
  finishLoading();
  expect(received).not.toContain('focus');
});

test('a page that never says that it is ready is loaded again, with more time, and one that does is left alone', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { finishLoading, webview } = loadingPage();
  const isLoadedAgainIn = ms => {
    const { html } = webview;
    vi.advanceTimersByTime(ms);
    return webview.html !== html;
  };
  expect([10_000, 19_000, 1000].map(isLoadedAgainIn)).toEqual([true, false, true]);
  finishLoading();
  expect(isLoadedAgainIn(600_000)).toBe(false);
});
