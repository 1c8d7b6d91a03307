import { once } from 'node:events';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { WebSocketServer } from 'ws';
import { AppServerClient } from '../../src/client/connection/appServerClient';
import { AcpAgents } from '../../src/runtime/agents/acp/acpAgents';
import { WorkspaceFiles } from '../../src/runtime/checkouts/files/workspaceFiles';
import { Runtime } from '../../src/runtime/runtime';
import { ThreadStore } from '../../src/runtime/threads/store/threadStore';
import { ClientConnection } from '../../src/server/clientConnection';
import { runtimeHandlers } from '../../src/server/serverOptions';
import { jsonLinesTransport } from '../../src/transport/jsonLines';
import { memoryTransports } from '../../src/transport/memory';
import { dialWebSocket, webSocketTransport } from '../../src/transport/webSocket';
import { serverPath } from '../../scripts/project.mjs';
import { greeting, Viewer } from './fixtures.mjs';
import { until } from './sandbox.mjs';

/** An agent whose every move the test makes. `agent.turn` is the latest turn's sink, with `finish` and `fail`. */
function puppetAgent() {
  const agent = {
    turns: [],
    catalog: async () => ({ providers: [], wellKnown: [] }),
    options: async () => ({ providerId: 'puppet', models: [], modes: [], options: [] }),
    commands: async () => [],
    installCommand: async () => ({ command: 'npm', args: [], env: {}, packages: [] }),
    signInMethods: async () => ({ providerId: 'puppet', methods: [] }),
    signIn: async () => {},
    warm() {},
    discard() {},
    onCatalogChange: listener => (agent.changeCatalog = listener),
    close: async () => {},
    session: sink => ({
      prompt: (request, interrupt) => agent.run(request, sink, interrupt),
      configure: async () => undefined,
    }),
    run: (request, sink, interrupt) =>
      new Promise((resolve, reject) => {
        interrupt.addEventListener('abort', () => resolve({ cancelled: true }));
        const approve = async call => (await sink.approve(call, new AbortController().signal)).decision;
        agent.turn = {
          request,
          sink,
          approve,
          say: words => sink.text('agentMessage', words),
          finish: () => resolve({ cancelled: false }),
          fail: reject,
        };
        agent.turns.push(agent.turn);
      }),
  };
  return agent;
}

/** The real ACP bridge, for the agents in the sandbox's agents file. */
export function acpAgents(box, idleMs, timing) {
  const workspace = box.folder('project');
  const log = [];
  const reaper = { command: process.execPath, args: [serverPath] };
  const agent = new AcpAgents({
    home: box.home,
    workspace,
    files: new WorkspaceFiles(workspace),
    environment: async () => box.env,
    reaper,
    idleMs,
    timing,
    log: line => log.push(line),
  });
  box.defer(() => agent.close());
  return Object.assign(agent, { log });
}

export const command = (id, more) => ({
  id,
  kind: 'command',
  title: id,
  status: 'pending',
  paths: [],
  edits: [],
  output: '',
  ...more,
});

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
      `ws://127.0.0.1:${listener.address().port}`,
      60_000,
      AbortSignal.timeout(10_000),
    );
    const server = webSocketTransport((await accepted)[0], 60_000);
    listener.close();
    return { client, server };
  },
};

export function startServer(box, { link = links.memory, agent = puppetAgent(), ...options } = {}) {
  const log = [];
  const storeFolder = path.join(box.home, 'threads');
  const workspace = box.folder('project');
  const runtime = new Runtime({
    workspace,
    store: new ThreadStore(storeFolder, line => log.push(line)),
    agents: agent,
    log: line => log.push(line),
  });
  const serve = transport =>
    new ClientConnection(transport, {
      runtime,
      handlers: runtimeHandlers,
      version: '1.2.3',
      hasEditorLink: false,
      getsEvents: true,
      limits: { maxWaitingRequests: 128, maxUnsentBytes: 1 << 23 },
      log: line => log.push(line),
      ...options,
    });
  const accept = async adapt => {
    const { client, server } = await link();
    serve(adapt?.(server) ?? server);
    box.defer(() => client.destroy());
    return client;
  };
  return {
    agent,
    runtime,
    log,
    storeFolder,
    workspace,
    viewer: async (capabilities = greeting.capabilities, adapt = undefined) =>
      new Viewer(await AppServerClient.open(await accept(adapt), { ...greeting, capabilities })),
    /** A client that sees each message as it is on the wire. With `capabilities` it has shaken hands. */
    async raw(capabilities, adapt) {
      const transport = await accept(adapt);
      const raw = {
        inbox: [],
        closed: false,
        send: message => transport.writer.write({ jsonrpc: '2.0', ...message }),
        transport,
      };
      let id = 0;
      transport.reader.onClose(() => (raw.closed = true));
      transport.reader.listen(message => raw.inbox.push(message));
      raw.call = (method, params = {}, mine = id++) => (
        raw.send({ id: mine, method, params }),
        until(() => raw.inbox.find(message => message.id === mine && !message.method), 10_000, 1)
      );
      raw.next = method => until(() => raw.inbox.find(message => message.method === method), 10_000, 1);
      if (capabilities) {
        await raw.call('initialize', { ...greeting, capabilities });
        await raw.send({ method: 'initialized', params: {} });
        await raw.call('ping');
      }
      return raw;
    },
  };
}
