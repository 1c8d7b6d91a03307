/* global it */
const assert = require('node:assert/strict');
const { createHook } = require('node:async_hooks');
const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const vscode = require('vscode');
const { WebSocket } = require('ws');
const { extension, folder, inFolder, run, until } = require('./support.cjs');

const isOurs = () => new Error().stack.includes(path.join(extension.extensionPath, 'dist'));

/** Counts the listeners and timers that the extension's bundle adds from now on, for as long as they last. */
function watchResources() {
  const { on } = EventEmitter.prototype;
  const { stackTraceLimit } = Error;
  const listeners = [];
  const timers = new Set();
  Error.stackTraceLimit = 8;
  EventEmitter.prototype.on = function (event, listener) {
    if (isOurs()) listeners.push({ emitter: this, event, listener });
    return on.call(this, event, listener);
  };
  const hook = createHook({
    init: (id, type) => void (type === 'Timeout' && isOurs() && timers.add(id)),
    destroy: id => void timers.delete(id),
  }).enable();
  return {
    timers,
    events: () =>
      listeners
        .filter(({ emitter, event, listener }) => emitter.listeners(event).includes(listener))
        .map(({ event }) => event),
    stop() {
      hook.disable();
      EventEmitter.prototype.on = on;
      Error.stackTraceLimit = stackTraceLimit;
    },
  };
}

async function startThread(displayName) {
  const { endpoints } = JSON.parse(fs.readFileSync(inFolder('.craft/appserver.lock'), 'utf8'));
  const socket = new WebSocket(endpoints.appServerWebSocket);
  await once(socket, 'open');
  const replies = new Map();
  socket.on('message', data => replies.set(JSON.parse(data).id, JSON.parse(data).result));
  const send = message => socket.send(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const call = (method, params) => (send({ id: method, method, params }), until(() => replies.get(method)));
  await call('initialize', { clientInfo: { name: 'test', version: '1' } });
  send({ method: 'initialized', params: {} });
  const { thread } = await call('thread/start', { identity: { channelName: 'vscode', userId: 'local' } });
  await call('thread/rename', { threadId: thread.id, displayName });
  socket.close();
  return thread.id;
}

const tabNamed = name => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).find(({ label }) => label === name);

async function visit(name, threadId, whileOpen) {
  await run('openInEditor', { path: folder.uri.fsPath, threadId });
  const tab = await until(() => tabNamed(name));
  whileOpen?.();
  await vscode.window.tabGroups.close(tab);
}

it('leaves no listener and no timer behind a tab that is closed', async () => {
  await run('setUp');
  // The link lasts as long as the folder's connection, and has listeners of its own.
  await vscode.workspace.getConfiguration('dotcraft').update('editorLink.enabled', false, true);
  const threadId = await startThread('Visited');
  // A thread's draft is loaded once and stays, so that a message can still go back into it.
  await visit('Visited', threadId);
  const { events, timers, stop } = watchResources();
  try {
    for (let round = 0; round < 3; round++)
      await visit('Visited', threadId, () => assert.ok(events().includes('fact')));
    await until(() => timers.size === 0);
    assert.deepEqual(events(), []);
  } finally {
    stop();
  }
});
