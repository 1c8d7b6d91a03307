import { once } from 'node:events';
import { WebSocketServer } from 'ws';
import { at, notify, runTurn } from './dotcraftTurn.mjs';

const efforts = (...names) => ({ supportedEfforts: names.map(effort => ({ effort })), defaultEffort: names[0] });
const models = [
  { id: 'acme-1', isDefault: true },
  { id: 'acme-2' },
  { id: 'acme-deep', reasoning: efforts('medium', 'extraHigh') },
  { id: 'acme-quick', reasoning: efforts('low', 'medium') },
];

/**
 * An AppServer in the shapes of one of DotCraft's generations: `may`, `oct` or `current`. It has one thread from Desktop.
 */
export async function startDotcraftAppServer(generation, workspacePath, token = 'dotcraft/secret+token==') {
  const [isMay, isCurrent] = [generation === 'may', generation === 'current'];
  const server = new WebSocketServer({
    host: '127.0.0.1',
    port: 0,
    verifyClient: ({ req }) => new URL(req.url, 'ws://x').searchParams.get('token') === token,
  });
  const calls = [];
  const threads = new Map();
  const peers = new Set();
  const header = ({ turns: _turns, watchers: _watchers, open: _open, ...thread }) => thread;
  /** A test adds its own `capabilities`, and `methods` that take the thread and the parameters. */
  const settings = { hasDefaultModel: true, capabilities: {}, methods: {} };
  const addThread = (originChannel, displayName, configuration) => {
    const thread = {
      id: `thread_${threads.size + 1}`,
      status: 'active',
      originChannel,
      displayName,
      workspacePath,
      createdAt: at,
      lastActiveAt: at,
      configuration: { providerId: 'acme', speed: 'fast', ...configuration },
      runtime: {},
      queuedInputs: [],
      turns: [],
      watchers: new Set(),
    };
    threads.set(thread.id, thread);
    return thread;
  };
  const oldItem = (id, type, text) => ({
    id,
    turnId: 'turn_001',
    type,
    status: 'completed',
    createdAt: at,
    payload: { text },
  });
  addThread('dotcraft-desktop', 'From Desktop').turns.push({
    id: 'turn_001',
    threadId: 'thread_1',
    status: 'completed',
    startedAt: at,
    items: [
      oldItem('item_001', 'userMessage', 'An old question'),
      oldItem('item_002', 'agentMessage', 'An old answer'),
    ],
  });

  function methodsFor(peer) {
    const later = work => void setImmediate(work);
    const watch = thread => (
      thread.watchers.add(peer),
      thread.open && !isMay && later(() => peer.ask(thread.open)),
      {}
    );
    const startTurn = (thread, params) => {
      if (thread.runtime.running) throw { code: -32012, message: 'Turn in progress' };
      const turn = {
        id: `turn_00${thread.turns.length + 1}`,
        threadId: thread.id,
        status: 'running',
        startedAt: new Date().toISOString(),
        items: [],
      };
      thread.turns.push(turn);
      later(() => runTurn({ generation, peers }, thread, turn, params));
      return { turn };
    };
    const setQueue = (thread, queuedInputs) => {
      thread.queuedInputs = queuedInputs;
      later(() => notify(thread.watchers, 'thread/queue/updated', { threadId: thread.id, queuedInputs }));
      return { queuedInputs };
    };
    const common = {
      initialize: () => ({
        serverInfo: { name: 'dotcraft', version: generation, protocolVersion: '1' },
        capabilities: {
          threadManagement: true,
          approvalFlow: true,
          modeSwitch: true,
          configOverride: true,
          modelCatalogManagement: !isMay,
          threadSubscriptions: !isCurrent,
          ...settings.capabilities,
        },
      }),
      'thread/list': (_, { scope, crossChannelOrigins = [] }) => ({
        data: [...threads.values()]
          .filter(thread => (!isMay && scope === 'workspace') || crossChannelOrigins.includes(thread.originChannel))
          .map(header),
        readStates: settings.readStates,
      }),
      'thread/readState/update': ({ id }, { expectedRevision, operation }) => {
        const readState = settings.readStates[id];
        if (expectedRevision !== readState.revision)
          throw { code: -32600, message: 'Conflict', data: { reason: 'readStateConflict', readState } };
        const firstUnread = operation.type === 'read' ? null : { type: 'threadStart' };
        return { readState: (settings.readStates[id] = { revision: `${expectedRevision}+`, firstUnread }) };
      },
      'thread/start': (_, { identity, config }) => {
        if (!settings.hasDefaultModel && !config?.model) throw new Error('No model is configured.');
        const thread = addThread(identity.channelName, 'Fresh thread', config);
        if (isCurrent) watch(thread);
        later(() => [1, 2].forEach(() => notify(peers, 'thread/started', { thread: header(thread) })));
        return { thread: header(thread) };
      },
      'thread/resume': (thread, { initialTurnsPage }) => {
        if (!isCurrent) return { thread: header(thread) };
        const cursor = thread.turns.length > 0 ? 'end' : null;
        return {
          ...watch(thread),
          thread: header(thread),
          currentState: { itemCount: 0, pendingRequests: thread.open ? [thread.open.params] : [] },
          initialTurnsPage: initialTurnsPage?.itemsView === 'full' ? { data: thread.turns.slice(-1) } : undefined,
          turnsBackwardsCursor: cursor,
          itemsBackwardsCursor: cursor,
        };
      },
      'thread/read': (thread, { includeTurns }) => ({
        thread: { ...header(thread), ...(isMay && includeTurns && { turns: thread.turns }) },
      }),
      'thread/unsubscribe': thread => (thread.watchers.delete(peer), {}),
      'thread/config/update': (thread, { config }) => {
        const { supportedEfforts = [] } = models.find(({ id }) => id === config.model)?.reasoning ?? {};
        if (config.reasoning && !supportedEfforts.some(({ effort }) => effort === config.reasoning.effort))
          throw { code: -32602, message: 'The model does not support this reasoning effort.' };
        thread.configuration = config;
        return {};
      },
      'thread/mode/set': (thread, { mode }) => ((thread.configuration.mode = mode), {}),
      'thread/archive': thread => {
        later(() =>
          notify(peers, isCurrent ? 'thread/archived' : 'thread/statusChanged', {
            threadId: thread.id,
            previousStatus: 'active',
            newStatus: (thread.status = 'archived'),
          }),
        );
        return {};
      },
      'turn/enqueue': (thread, { input }) =>
        setQueue(thread, [
          ...thread.queuedInputs,
          { id: `queue_${calls.length}`, nativeInputParts: input, displayText: input[0].text },
        ]),
      'turn/queue/remove': (thread, { queuedInputId }) =>
        setQueue(
          thread,
          thread.queuedInputs.filter(({ id }) => id !== queuedInputId),
        ),
      'turn/queue/start': thread => {
        const [first, ...rest] = thread.queuedInputs;
        setQueue(thread, rest);
        return { turnId: startTurn(thread, { input: first.nativeInputParts }).turn.id };
      },
      'turn/steer': (_, { expectedTurnId }) => ({ turnId: expectedTurnId }),
      'turn/start': startTurn,
    };
    const paged = {
      'model/list': () => ({ success: true, providerId: 'acme', models }),
      'thread/turns/list': (thread, { limit }) => ({
        data: thread.turns
          .toReversed()
          .slice(0, limit)
          .map(turn => ({ ...turn, items: [] })),
      }),
      'thread/items/list': (thread, { cursor, limit }) => {
        const stored = thread.turns.filter(({ status }) => !isCurrent || status !== 'running');
        const all = stored.flatMap(turn => turn.items.map(item => ({ turnId: turn.id, item })));
        const end = Number(cursor) || all.length;
        const start = Math.max(0, end - limit);
        return { data: all.slice(start, end).reverse(), nextCursor: start > 0 ? String(start) : null };
      },
    };
    return { ...common, ...(!isMay && paged), ...(!isCurrent && { 'thread/subscribe': watch }), ...settings.methods };
  }

  server.on('connection', socket => {
    const asked = new Map();
    const peer = {
      send: message => socket.send(JSON.stringify({ jsonrpc: '2.0', ...message })),
      ask: open => (
        asked.set(`ask${asked.size}`, open),
        peer.send({ id: `ask${asked.size - 1}`, method: open.method, params: open.params })
      ),
    };
    const methods = methodsFor(peer);
    peers.add(peer);
    socket
      .on('error', () => {})
      .on('close', () => peers.delete(peer))
      .on('message', async data => {
        const { id, method, params, result } = JSON.parse(data);
        if (!method) return result && asked.get(id).answer(result);
        if (id === undefined) return;
        calls.push({ method, params });
        try {
          if (!methods[method]) throw { code: -32601, message: 'Method not found' };
          if (params.threadId && !threads.has(params.threadId)) throw { code: -32010, message: 'Thread not found' };
          const answer = methods[method](threads.get(params.threadId), params);
          peer.send({ id, result: answer instanceof Promise ? await answer : answer });
        } catch (error) {
          peer.send({ id, error: { code: -32603, message: error.message, ...error } });
        }
      });
  });
  await once(server, 'listening');
  const address = `ws://127.0.0.1:${server.address().port}/ws`;
  const close = () => (server.clients.forEach(socket => socket.terminate()), server.close());
  const url = `${address}?token=${encodeURIComponent(token)}`;
  const broadcast = (method, params) => notify(peers, method, params);
  return { address, token, url, calls, threads, settings, addThread, broadcast, close };
}
