import { once } from 'node:events';
import net from 'node:net';
import { onTestFinished } from 'vitest';
import { AppServerClient } from '../../src/client/connection/appServerClient';
import { conversationCapabilities, Conversations } from '../../src/client/threads/conversations';
import { FolderConnection } from '../../src/client/connection/folderConnection';
import { HubSession } from '../../src/client/hub/hubSession';
import { OpenThread } from '../../src/client/threads/openThread';
import type { ConnectionState } from '../../src/client/connection/runtimeConnection';
import type { LaunchSettings } from '../../src/client/hub/hubProgram';
import type { Reply } from '../../src/client/threads/pendingRequests';
import type { Timing } from '../../src/client/timing';
import type { ClientCapabilities, ParamsOf } from '../../src/protocol/clientRequests';
import type { HubEvent } from '../../src/protocol/hub';
import type { ServerNotification } from '../../src/protocol/serverMessages';
import { requestKey } from '../../src/protocol/threadFacts';
import type { ApprovalReply } from '../../src/protocol/threads';
import { defaultHubTiming, type HubOptions, type HubTiming } from '../../src/hub/context';
import { Hub } from '../../src/hub/hub';
import { parentKeyOf, type Row } from '../../src/state/rows';
import { isTurnOver, textOf, type Transcript } from '../../src/state/transcript';
import { summarizeTool } from '../../src/state/toolSummary';
import { freePort } from '../../src/system/loopback';
import { serverPath } from '../../scripts/project.mjs';
import { fake, Sandbox, until } from './sandbox.mjs';

export const greeting = { clientInfo: { name: 'test', version: '1' }, capabilities: conversationCapabilities };
export const identity = { channelName: 'test', userId: 'local' };
export const text = (words: string) => [{ type: 'text' as const, text: words }];

export function sandbox() {
  const box = new Sandbox();
  onTestFinished(() => box.dispose());
  return box;
}

/** No system gives out this pid, and nothing listens at the port. */
export const staleHubLock = async () =>
  JSON.stringify({ pid: 2 ** 22 + 1, apiBaseUrl: `http://127.0.0.1:${await freePort()}`, token: 'stale' });

export type HubChoices = Partial<Omit<HubOptions, 'timing'>> & { timing?: Partial<HubTiming> };

/** A Hub in this process, whose AppServers are real ones that misbehave on request. */
export async function startHub(box: Sandbox, { timing, ...options }: HubChoices = {}) {
  const events: HubEvent[] = [];
  const log: string[] = [];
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

interface WindowChoices {
  timing?: Partial<Timing>;
  settings?: Partial<LaunchSettings>;
  trusted?: boolean;
}

/** What one editor window runs, without the editor. */
export function openWindow(box: Sandbox, folder: string, { timing, settings, trusted = true }: WindowChoices = {}) {
  const log: string[] = [];
  const launch: LaunchSettings = {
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
    isTrusted: (): boolean => window.trusted,
    runtimeTools: () => undefined,
  });
  const window = {
    session,
    connection,
    log,
    trusted,
    seen: [] as ConnectionState['kind'][],
    reaches: (kind: ConnectionState['kind'], test: (state: ConnectionState) => boolean = () => true) =>
      until(() => connection.state.kind === kind && test(connection.state) && connection.state),
    close() {
      connection.dispose();
      session.dispose();
    },
    launches: () => log.filter(line => line.startsWith('Launching')).length,
  };
  connection.on('state', ({ kind }) => window.seen.push(kind));
  box.defer(window.close);
  void connection.refresh();
  session.watch();
  return window;
}

export async function dial(box: Sandbox, url: string, capabilities: ClientCapabilities = conversationCapabilities) {
  const client = await AppServerClient.dial(url, { ...greeting, capabilities }, { pingMs: 60_000, timeoutMs: 20_000 });
  box.defer(() => client.close());
  return client;
}

/** One line for each row, as the chat would show it. */
export function linesOf({ chunks, live }: Transcript) {
  const lineOf = (row: Row) => {
    const { error, unreadable, systemNotice, userMessage, agentMessage, reasoningContent, subAgent } = row.items;
    const message = userMessage ?? agentMessage ?? reasoningContent ?? row.items.subAgentMessage;
    if (subAgent) return `sub-agent ${subAgent.payload.name}: ${subAgent.payload.state}`;
    if (error) return `error ${error.payload.code}`;
    if (row.kind === 'question') return `question: ${row.items.userInputResponse ? 'answered' : 'open'}`;
    if (unreadable) return `unreadable: ${unreadable.payload.text}`;
    if (systemNotice) return `notice ${systemNotice.payload.kind}`;
    if (message) return `${row.kind.replace(/[A-Z].*/, '')}: ${textOf(live, message)}`;
    const { kind, title, path, outcome } = summarizeTool(row, live);
    return `${kind} ${path ?? title}: ${outcome}`;
  };
  const rows = chunks.flat();
  return rows.map(row => {
    const parentKey = parentKeyOf(row);
    const author = parentKey && rows.find(({ key }) => key === parentKey)?.items.subAgent?.payload.name;
    return parentKey ? `${author} > ${lineOf(row)}` : lineOf(row);
  });
}

/** The typed client and the transcript reducer together, as the extension uses them. */
export class Viewer {
  readonly notifications: ServerNotification[] = [];
  readonly conversations: Conversations;
  thread?: OpenThread;
  threadId = '';
  turnId?: string;

  constructor(readonly client: AppServerClient) {
    this.conversations = new Conversations(client, '/workspace');
    client.on('notification', notification => this.notifications.push(notification));
  }

  get transcript() {
    return this.thread?.transcript as Transcript;
  }

  get lines() {
    return linesOf(this.transcript);
  }

  get prompts() {
    return this.conversations.requests.all;
  }

  async open(threadId?: string) {
    this.threadId = threadId ?? (await this.conversations.create({})).id;
    void this.thread?.follow(undefined);
    this.thread = new OpenThread(this.threadId);
    await this.thread.follow(this.conversations);
    if (this.thread.loadError) throw this.thread.loadError;
    return this;
  }

  async start(words: string, more?: Partial<ParamsOf<'turn/start'>>) {
    this.turnId = (
      await this.client.request('turn/start', { threadId: this.threadId, input: text(words), ...more })
    ).turn.id;
  }

  ended(turnId = this.turnId ?? this.transcript.lastTurnId ?? '') {
    return until(() => isTurnOver(this.transcript.turns[turnId]?.status) && this.transcript.turns[turnId], 60_000, 5);
  }

  async say(words: string, more?: Partial<ParamsOf<'turn/start'>>) {
    await this.start(words, more);
    return this.ended();
  }

  shows(pattern: string) {
    return until(() => this.lines.some(line => line.includes(pattern)), 60_000, 5);
  }

  asked() {
    return until(() => this.prompts[0], 60_000, 5);
  }

  async answer(reply: Reply) {
    return this.conversations.requests.answer(requestKey(await this.asked()), reply);
  }

  decide(decision: ApprovalReply['decision'], more?: Partial<ApprovalReply>) {
    return this.answer({ decision, ...more });
  }

  interrupt() {
    return this.client.request('turn/interrupt', {
      threadId: this.threadId,
      turnId: this.turnId ?? this.transcript.lastTurnId ?? '',
    });
  }
}

/** A viewer of the folder's managed AppServer, which is started if need be. */
export async function view(box: Sandbox, folder: string, threadId?: string) {
  await box.connect(folder);
  return viewRunning(box, folder, threadId);
}

export async function viewRunning(box: Sandbox, folder: string, threadId?: string) {
  return new Viewer(await dial(box, box.workspaceLock(folder).endpoints?.appServerWebSocket as string)).open(threadId);
}

interface RelayLink {
  near: net.Socket;
  far: net.Socket;
  silent?: boolean;
  deaf?: boolean;
}

/** A TCP relay that can cut its links, or keep them open and pass nothing. */
export async function startRelay(box: Sandbox, target: string) {
  const links = new Set<RelayLink>();
  const relay = {
    accepted: 0,
    onUpstream: (() => true) as (data: Buffer, link: RelayLink) => boolean,
    cut: () => links.forEach(({ near, far }) => [near, far].map(socket => socket.destroy())),
    silence: () => links.forEach(link => (link.silent = true)),
  };
  const server = net.createServer(near => {
    const link: RelayLink = { near, far: net.connect(Number(new URL(target).port), '127.0.0.1') };
    relay.accepted++;
    links.add(link);
    near.on('data', data => link.silent || (relay.onUpstream(data, link) && link.far.write(data)));
    link.far.on('data', data => link.silent || link.deaf || near.write(data));
    for (const [one, other] of [
      [near, link.far],
      [link.far, near],
    ] as const)
      one.on('error', () => {}).on('close', () => link.silent || other.end());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close());
  box.defer(relay.cut);
  return Object.assign(relay, { url: target.replace(/:\d+/, `:${(server.address() as net.AddressInfo).port}`) });
}
