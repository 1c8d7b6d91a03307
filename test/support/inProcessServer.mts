import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { WebSocketServer } from 'ws';
import { AppServerClient } from '../../src/client/connection/appServerClient';
import type { ClientCapabilities } from '../../src/protocol/clientRequests';
import { AcpAgents } from '../../src/runtime/agents/acp/acpAgents';
import type { AcpOptions } from '../../src/runtime/agents/acp/pool';
import type { Agents, AgentSession, SessionListener, TurnOutcome, TurnRequest } from '../../src/runtime/agents/agent';
import { changesFolder } from '../../src/runtime/changes/store/layout';
import type { SnapshotLimits } from '../../src/runtime/changes/store/limits';
import { WorkspaceFiles } from '../../src/runtime/checkouts/files/workspaceFiles';
import { Surroundings } from '../../src/runtime/checkouts/surroundings';
import type { Decision, ToolCall } from '../../src/runtime/model';
import { Preferences } from '../../src/runtime/permissions/preferences';
import { Sandboxes } from '../../src/runtime/sandbox/sandboxes';
import { Runtime } from '../../src/runtime/runtime';
import { ThreadStore } from '../../src/runtime/history/threadStore';
import { ClientConnection } from '../../src/server/clientConnection';
import { runtimeHandlers, type ServerOptions } from '../../src/server/serverOptions';
import { jsonLinesTransport } from '../../src/transport/jsonLines';
import { memoryTransports } from './memoryTransports.mjs';
import type { Transport } from '../../src/transport/transport';
import { dialWebSocket, webSocketTransport } from '../../src/transport/webSocket';
import { serverPath } from '../../scripts/project.mjs';
import { greeting, Viewer } from './fixtures.mjs';
import { until, type Sandbox } from './sandbox.mjs';

interface PuppetTurn {
  request: TurnRequest;
  sink: SessionListener;
  approve(call: ToolCall): Promise<Decision>;
  say(words: string): void;
  finish(): void;
  fail(error: Error): void;
}

/** An agent whose every move the test makes. */
export class PuppetAgent implements Agents {
  turns: PuppetTurn[] = [];
  changeCatalog = () => {};
  catalog: Agents['catalog'] = async () => ({ providers: [], wellKnown: [] });
  options: Agents['options'] = async () => ({ providerId: 'puppet', models: [], modes: [], options: [] });
  commands: Agents['commands'] = async () => [];
  installCommand: Agents['installCommand'] = async () => ({ command: 'npm', args: [], env: {}, packages: [] });
  signInMethods: Agents['signInMethods'] = async () => ({ providerId: 'puppet', methods: [] });
  signIn: Agents['signIn'] = async () => undefined;
  history: Agents['history'] = async () => ({
    list: async () => ({ conversations: [], isCurrent: true }),
    read: async () => ({ turns: [{ text: 'Earlier', steps: [] }] }),
    release: async () => ({ command: 'puppet', args: [], env: {} }),
  });
  async trustFolder() {}
  warm() {}
  discard() {}
  async leave() {}
  async close() {}

  /** The latest prompt. */
  get turn() {
    return this.turns.at(-1);
  }

  /** The prompt of this number, from 1, once it has come. A turn's first snapshot is taken before it. */
  prompted(count = 1) {
    return until(() => this.turns[count - 1], 10_000, 1);
  }

  onCatalogChange(listener: () => void) {
    this.changeCatalog = listener;
  }

  session(sink: SessionListener): AgentSession {
    return {
      isOpen: false,
      hasBackgroundWork: false,
      prompt: (request, interrupt) => this.run(request, sink, interrupt),
      inject: () => undefined,
      stopSubAgent: () => true,
      follow: async () => ({ cancelled: false }),
      configure: async () => undefined,
    };
  }

  run(request: TurnRequest, sink: SessionListener, interrupt: AbortSignal) {
    return new Promise<TurnOutcome>((resolve, fail) => {
      interrupt.addEventListener('abort', () => resolve({ cancelled: true }));
      this.turns.push({
        request,
        sink,
        fail,
        approve: async call => (await sink.approve(call, new AbortController().signal)).decision,
        say: words => sink.text({ type: 'agentMessage', text: words }),
        finish: () => resolve({ cancelled: false }),
      });
    });
  }
}

/** The real ACP bridge, for the agents in the sandbox's agents file. */
export function acpAgents(box: Sandbox, idleMs: number, timing?: AcpOptions['timing']) {
  const root = box.folder('project');
  const log: string[] = [];
  const surroundings = new Surroundings(root, { workspace: root, home: box.home, log: line => log.push(line) });
  const sandboxes = new Sandboxes({
    workspace: root,
    home: box.home,
    checkLogs: box.folder('check-logs'),
    preferences: new Preferences(`${box.root}/preferences.json`),
    environment: async () => box.env,
    onGrant: () => {},
  });
  const folder = { root, files: new WorkspaceFiles(root), surroundings, sandboxes };
  const agent = new AcpAgents({
    home: box.home,
    folder: () => folder,
    environment: async () => box.env,
    reaper: { command: process.execPath, args: [serverPath] },
    timing: { ...timing, idleMs },
    log: line => log.push(line),
  });
  box.defer(() => agent.close());
  return Object.assign(agent, { log });
}

export const command = (id: string, more?: Partial<ToolCall>): ToolCall => ({
  id,
  kind: 'command',
  title: id,
  status: 'pending',
  paths: [],
  edits: [],
  output: '',
  ...more,
});

type Link = { client: Transport; server: Transport };

export const links = {
  memory: memoryTransports,
  // Pipes deliver bytes in pieces that ignore lines and characters.
  stdio() {
    const chopped = () =>
      new PassThrough({
        transform(chunk, _, done) {
          for (let at = 0; at < chunk.length; at += 61) this.push(chunk.subarray(at, at + 61));
          done();
        },
      });
    const [up, down] = [chopped(), chopped()];
    return { client: jsonLinesTransport(down, up, Infinity), server: jsonLinesTransport(up, down, Infinity) };
  },
  async webSocket() {
    const listener = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    await once(listener, 'listening');
    const accepted = once(listener, 'connection');
    const client = await dialWebSocket(
      `ws://127.0.0.1:${(listener.address() as AddressInfo).port}`,
      60_000,
      AbortSignal.timeout(10_000),
    );
    const server = webSocketTransport((await accepted)[0], 60_000);
    listener.close();
    return { client, server };
  },
};

export interface ServerChoices<Agent> extends Partial<ServerOptions> {
  link?: () => Link | Promise<Link>;
  agent?: Agent;
  workspace?: string;
  snapshotLimits?: Partial<SnapshotLimits>;
}

type Adapter = (server: Transport) => Transport;
type RawMessage = { id?: unknown; method?: string };

/** The production runtime and handlers, with changes and worktrees, in this process. */
export function startServer<Agent extends Agents = PuppetAgent>(
  box: Sandbox,
  {
    link = links.memory,
    agent: given,
    workspace = box.folder('project'),
    snapshotLimits,
    ...options
  }: ServerChoices<Agent> = {},
) {
  const agent = given ?? (new PuppetAgent() as Agents as Agent);
  const log: string[] = [];
  const storeFolder = path.join(box.home, 'threads');
  const { home, env } = box;
  const runtime = new Runtime({
    workspace,
    store: new ThreadStore(storeFolder, line => log.push(line)),
    agents: agent,
    changes: {
      folder: changesFolder(home, workspace),
      home,
      env,
      loginEnvironment: async () => env,
      limits: snapshotLimits,
    },
    log: line => log.push(line),
  });
  box.defer(() => runtime.close());
  const accept = async (adapt?: Adapter) => {
    const { client, server } = await link();
    new ClientConnection(adapt?.(server) ?? server, {
      runtime,
      handlers: runtimeHandlers,
      version: '1.2.3',
      hasEditorLink: false,
      getsEvents: true,
      limits: { maxWaitingRequests: 128, maxUnsentBytes: 1 << 23 },
      log: line => log.push(line),
      ...options,
    });
    box.defer(() => client.destroy());
    return client;
  };
  return {
    agent,
    runtime,
    log,
    storeFolder,
    workspace,
    viewer: async (capabilities: ClientCapabilities = greeting.capabilities, adapt?: Adapter) =>
      new Viewer(await AppServerClient.open(await accept(adapt), { ...greeting, capabilities })),
    /** A client that sees each message as it is on the wire. With `capabilities` it has shaken hands. */
    async raw(capabilities?: ClientCapabilities, adapt?: Adapter) {
      const transport = await accept(adapt);
      let lastId = -1;
      const inbox: RawMessage[] = [];
      const raw = {
        inbox,
        closed: false,
        transport,
        send: (message: object) => transport.writer.write({ jsonrpc: '2.0', ...message }),
        call(method: string, params = {}, id: unknown = ++lastId) {
          void raw.send({ id, method, params });
          return until(() => inbox.find(message => message.id === id && !message.method), 10_000, 1);
        },
        next: (method: string) => until(() => inbox.find(message => message.method === method), 10_000, 1),
      };
      transport.reader.onClose(() => (raw.closed = true));
      transport.reader.listen(message => inbox.push(message as RawMessage));
      if (capabilities) {
        await raw.call('initialize', { ...greeting, capabilities });
        await raw.send({ method: 'initialized', params: {} });
        await raw.call('ping');
      }
      return raw;
    },
  };
}
