import { once } from 'node:events';
import net from 'node:net';
import { onTestFinished } from 'vitest';
import { AppServerClient } from '../../src/client/connection/appServerClient';
import { conversationCapabilities, Conversations } from '../../src/client/threads/conversations';
import { FolderConnection } from '../../src/client/connection/folderConnection';
import { HubSession } from '../../src/client/hub/hubSession';
import { OpenThread } from '../../src/client/threads/openThread';
import { defaultHubTiming } from '../../src/hub/context';
import { Hub } from '../../src/hub/hub';
import { textOf } from '../../src/state/transcript';
import { summarizeTool } from '../../src/state/toolSummary';
import { freePort } from '../../src/system/loopback';
import { serverPath } from '../../scripts/project.mjs';
import { fake, Sandbox, until } from './sandbox.mjs';

export const greeting = { clientInfo: { name: 'test', version: '1' }, capabilities: conversationCapabilities };
export const identity = { channelName: 'test', userId: 'local' };
export const text = words => [{ type: 'text', text: words }];

export function sandbox() {
  const box = new Sandbox();
  onTestFinished(() => box.dispose());
  return box;
}

/** No system gives out this pid, and nothing listens at the port. */
export const staleHubLock = async () =>
  JSON.stringify({ pid: 2 ** 22 + 1, apiBaseUrl: `http://127.0.0.1:${await freePort()}`, token: 'stale' });

/** A Hub in this process, whose AppServers are real ones that misbehave on request. */
export async function startHub(box, { timing, ...options } = {}) {
  const [events, log] = [[], []];
  const hub = new Hub({
    home: box.home,
    env: box.env,
    appServer: { command: process.execPath, args: ['-r', fake('misbehave.cjs'), serverPath, 'app-server'] },
    reaper: { command: process.execPath, args: [serverPath] },
    freePort,
    log: line => log.push(line),
    timing: { ...defaultHubTiming, stopGraceMs: 500, ...timing },
    ...options,
  });
  hub.on('event', event => events.push(event));
  await hub.start();
  box.defer(() => hub.stop('the test ended'));
  return { hub, events, log, kinds: () => events.map(event => event.kind) };
}

const quickTiming = { pingMs: 5000, silenceMs: 45_000, lookMs: 40, firstRetryMs: 20, maxRetryMs: 300 };

/** What one editor window runs, without the editor. */
export function openWindow(box, folder, { timing, settings, trusted = true } = {}) {
  const log = [];
  const launch = {
    home: box.home,
    env: box.env,
    serverPath,
    build: { version: '0', id: 'test' },
    kind: 'auto',
    log: line => log.push(line),
    ...settings,
  };
  const session = new HubSession(() => launch, { ...quickTiming, ...timing });
  const connection = new FolderConnection({
    folder,
    home: box.home,
    session,
    greeting,
    timing: session.timing,
    log: launch.log,
    isTrusted: () => window.trusted,
    runtimeTools: () => undefined,
  });
  const window = {
    session,
    connection,
    log,
    trusted,
    seen: [],
    reaches: (kind, test = () => true) =>
      until(() => connection.state.kind === kind && test(connection.state) && connection.state),
    close: () => (connection.dispose(), session.dispose()),
    launches: () => log.filter(line => line.startsWith('Launching')).length,
  };
  connection.on('state', ({ kind }) => window.seen.push(kind));
  box.defer(window.close);
  void connection.refresh();
  session.watch();
  return window;
}

export async function dial(box, url, capabilities = conversationCapabilities) {
  const client = await AppServerClient.dial(url, { ...greeting, capabilities }, { pingMs: 60_000, timeoutMs: 20_000 });
  box.defer(() => client.close());
  return client;
}

/** One line for each row, as the chat would show it. */
export function linesOf({ chunks, live }) {
  return chunks.flat().map(row => {
    const item = row.items[row.kind];
    if (row.kind === 'error') return `error ${item.payload.code}`;
    if (row.kind === 'question') return `question: ${row.items.userInputResponse ? 'answered' : 'open'}`;
    if (row.kind === 'unreadable') return `unreadable: ${item.payload.text}`;
    if (row.kind === 'systemNotice') return `notice ${item.payload.kind}`;
    if (['userMessage', 'agentMessage', 'reasoningContent'].includes(row.kind))
      return `${row.kind.replace(/[A-Z].*/, '')}: ${textOf(live, item)}`;
    const { kind, title, path, outcome } = summarizeTool(row, live);
    return `${kind} ${path ?? title}: ${outcome}`;
  });
}

/** The typed client and the transcript reducer together, as the extension uses them. */
export class Viewer {
  notifications = [];

  constructor(client) {
    this.client = client;
    this.conversations = new Conversations(client, '/workspace');
    client.on('notification', notification => this.notifications.push(notification));
  }

  get transcript() {
    return this.thread?.transcript;
  }

  get lines() {
    return linesOf(this.transcript);
  }

  get prompts() {
    return this.conversations.requests.all;
  }

  async open(threadId) {
    this.threadId = threadId ?? (await this.conversations.create({})).id;
    void this.thread?.follow(undefined);
    this.thread = new OpenThread(this.threadId);
    await this.thread.follow(this.conversations);
    if (this.thread.loadError) throw this.thread.loadError;
    return this;
  }

  async start(words, more) {
    this.turnId = (
      await this.client.request('turn/start', { threadId: this.threadId, input: text(words), ...more })
    ).turn.id;
  }

  ended(turnId = this.turnId ?? this.transcript.lastTurnId) {
    return until(
      () =>
        ['completed', 'failed', 'cancelled'].includes(this.transcript.turns[turnId]?.status) &&
        this.transcript.turns[turnId],
      60_000,
      5,
    );
  }

  async say(words, more) {
    await this.start(words, more);
    return this.ended();
  }

  shows(pattern) {
    return until(() => this.lines.some(line => line.includes(pattern)), 60_000, 5);
  }

  asked() {
    return until(() => this.prompts[0], 60_000, 5);
  }

  async answer(reply) {
    const { threadId, turnId, requestId } = await this.asked();
    return this.conversations.requests.answer(JSON.stringify([threadId, turnId, requestId]), reply);
  }

  decide(decision, more) {
    return this.answer({ decision, ...more });
  }

  interrupt() {
    return this.client.request('turn/interrupt', {
      threadId: this.threadId,
      turnId: this.turnId ?? this.transcript.lastTurnId,
    });
  }
}

/** A viewer of the folder's managed AppServer, which is started if need be. */
export async function view(box, folder, threadId) {
  await box.connect(folder);
  return new Viewer(await dial(box, box.workspaceLock(folder).endpoints.appServerWebSocket)).open(threadId);
}

/** A TCP relay that can cut its links, or keep them open and pass nothing. */
export async function startRelay(box, target) {
  const links = new Set();
  const relay = { accepted: 0, onUpstream: () => true };
  const server = net.createServer(near => {
    const link = { near, far: net.connect(new URL(target).port, '127.0.0.1') };
    relay.accepted++;
    links.add(link);
    near.on('data', data => link.silent || (relay.onUpstream(data, link) && link.far.write(data)));
    link.far.on('data', data => link.silent || link.deaf || near.write(data));
    for (const [one, other] of [
      [near, link.far],
      [link.far, near],
    ])
      one.on('error', () => {}).on('close', () => link.silent || other.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  relay.cut = () => links.forEach(({ near, far }) => (near.destroy(), far.destroy()));
  relay.silence = () => links.forEach(link => (link.silent = true));
  box.defer(() => (relay.cut(), server.close()));
  return Object.assign(relay, { url: target.replace(/:\d+/, `:${server.address().port}`) });
}
