import { EventEmitter } from 'node:events';
import { expect, test, vi } from 'vitest';
import { ChatPage } from '../../../../../../src/hosts/extension/chat/panels/chatPage';
import { Uri } from '../../../../../fakes/vscode.mjs';

vi.mock('../../../../../../src/hosts/extension/chat/chatView', () => ({ chatView: () => ({}) }));

function loadingPage() {
  const services = { app: { context: { extensionUri: Uri.file('/extension') }, folders: {} } };
  const chat = Object.assign(new EventEmitter(), { services, agent: { prefetchModels() {} }, draft: { text: '' } });
  const page = { chat, received: [] };
  const webview = {
    asWebviewUri: uri => uri,
    onDidReceiveMessage: listener => (page.finishLoading = () => listener({ type: 'ready' })),
    postMessage: ({ type }) => page.received.push(type),
  };
  new ChatPage(chat, webview, () => {});
  return page;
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
