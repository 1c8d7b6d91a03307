import { once } from 'node:events';
import { WebSocketServer } from 'ws';

const at = '2026-05-05T10:00:00.0000000+00:00';

/**
 * An AppServer in the shapes of one of DotCraft's generations: `may`, `oct` or `current`. It has one thread from Desktop.
 * A message containing "edit" asks for approval, "question" asks a question, "flood" prints 5 MB, and "fail" fails.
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
  const notify = (targets, method, params) => [...targets].forEach(peer => peer.send({ method, params }));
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

  async function runTurn(thread, turn, { input, clientUserMessageId }) {
    const [threadId, turnId, text] = [thread.id, turn.id, input[0].text];
    const feed = (method, params) => notify(thread.watchers, method, params);
    const activity = runtime =>
      notify(peers, isCurrent ? 'thread/status/changed' : 'thread/runtimeChanged', {
        threadId,
        runtime: (thread.runtime = runtime),
      });
    const begin = (type, payload) => {
      const item = {
        id: `item_00${turn.items.length + 1}`,
        turnId,
        type,
        status: isCurrent ? 'inProgress' : 'started',
        createdAt: at,
        payload,
      };
      turn.items.push(item);
      feed('item/started', { threadId, turnId, item });
      return item;
    };
    const finish = (item, payload) =>
      feed('item/completed', {
        threadId,
        turnId,
        item: Object.assign(item, { status: 'completed' }, payload && { payload }),
      });
    const add = (type, payload) => finish(begin(type, payload));
    const ask = async (method, resolved, params) => {
      activity({ running: true, waitingOnApproval: true });
      const reply = await new Promise(answer => {
        thread.open = {
          method,
          answer,
          params: { threadId, turnId, itemId: 'item_009', requestId: 'request_001', ...params },
        };
        for (const peer of thread.watchers) peer.ask(thread.open);
      });
      thread.open = undefined;
      feed(resolved, {
        threadId,
        turnId,
        item: {
          id: 'item_010',
          turnId,
          type: 'approvalResponse',
          status: 'completed',
          payload: { requestId: 'request_001', ...reply },
        },
      });
      activity({ running: true });
      return reply;
    };
    activity({ running: true });
    feed('turn/started', { turn });
    add('userMessage', { text, ...(isCurrent && { clientUserMessageId }) });
    feed('from/theFuture', { threadId });
    notify(peers, 'plan/updated', {
      ...(!isMay && { threadId }),
      title: 'The plan',
      overview: '',
      content: '',
      todos: [{ id: 'a', content: 'Answer kindly', priority: 'high', status: 'in_progress' }],
    });
    let answer = 'Hello from DotCraft';
    if (text.includes('edit')) {
      add('toolCall', {
        callId: 'call_1',
        toolName: 'EditFile',
        arguments: { path: 'a.txt', oldText: 'old line', newText: 'new line' },
      });
      const { decision } = await ask('item/approval/request', 'item/approval/resolved', {
        approvalType: 'file',
        operation: 'edit',
        target: `${workspacePath}/a.txt`,
        scopeKey: 'file',
      });
      const structuredContent = {
        kind: 'fileChange',
        writeState: 'applied',
        changes: [
          {
            path: 'a.txt',
            kind: 'update',
            additions: 1,
            deletions: 1,
            diff: '--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old line\n+new line\n',
          },
        ],
      };
      add('toolResult', {
        callId: 'call_1',
        result: 'ok',
        success: decision === 'accept',
        ...(!isMay && { structuredContent }),
      });
      answer = `You chose ${decision}`;
    }
    if (text.includes('question')) {
      const questions = [
        {
          id: 'colour',
          header: 'Colour',
          question: 'Which colour?',
          isOther: true,
          options: [{ label: 'Teal' }, { label: 'Plum' }],
        },
      ];
      answer = `You said ${(await ask('item/tool/requestUserInput', 'item/tool/requestUserInput/resolved', { isBlocking: true, questions })).answers.colour.answers}`;
    }
    if (text.includes('flood'))
      add('commandExecution', {
        callId: 'call_2',
        command: 'cat big.log',
        status: 'completed',
        aggregatedOutput: `${'a line of output\n'.repeat(310_000)}the very end`,
      });
    add(isMay ? 'pluginFunctionCall' : 'hologram', { toolName: 'NewThing' });
    const message = begin('agentMessage', { text: '' });
    for (const delta of answer.split(/(?= )/))
      feed('item/agentMessage/delta', { threadId, turnId, itemId: message.id, delta });
    finish(message, { text: answer });
    Object.assign(
      turn,
      text.includes('fail') ? { status: 'failed', error: 'Rate limit reached' } : { status: 'completed' },
    );
    activity({ running: false });
    feed(`turn/${turn.status}`, { turn: { ...turn, items: [] }, error: turn.error });
  }

  function methodsFor(peer) {
    const later = work => void setImmediate(work);
    const watch = thread => (
      thread.watchers.add(peer),
      thread.open && !isMay && later(() => peer.ask(thread.open)),
      {}
    );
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
        },
      }),
      'thread/list': (_, { scope, crossChannelOrigins = [] }) => ({
        data: [...threads.values()]
          .filter(thread => (!isMay && scope === 'workspace') || crossChannelOrigins.includes(thread.originChannel))
          .map(header),
      }),
      'thread/start': (_, { identity, config }) => {
        const thread = addThread(identity.channelName, 'Fresh thread', config);
        if (isCurrent) watch(thread);
        later(() => [1, 2].forEach(() => notify(peers, 'thread/started', { thread: header(thread) })));
        return { thread: header(thread) };
      },
      'thread/resume': thread => {
        if (!isCurrent) return { thread: header(thread) };
        const cursor = thread.turns.length > 0 ? 'end' : null;
        return {
          ...watch(thread),
          thread: header(thread),
          currentState: { itemCount: 0, pendingRequests: thread.open ? [thread.open.params] : [] },
          turnsBackwardsCursor: cursor,
          itemsBackwardsCursor: cursor,
        };
      },
      'thread/read': (thread, { includeTurns }) => ({
        thread: { ...header(thread), ...(isMay && includeTurns && { turns: thread.turns }) },
      }),
      'thread/unsubscribe': thread => (thread.watchers.delete(peer), {}),
      'thread/config/update': (thread, { config }) => ((thread.configuration = config), {}),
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
      'turn/enqueue': (thread, { input }) => (
        thread.queuedInputs.push({ id: 'queue_1', nativeInputParts: input }),
        { queuedInputs: thread.queuedInputs }
      ),
      'turn/start': (thread, params) => {
        if (thread.runtime.running) throw { code: -32012, message: 'Turn in progress' };
        const turn = {
          id: `turn_00${thread.turns.length + 1}`,
          threadId: thread.id,
          status: 'running',
          startedAt: new Date().toISOString(),
          items: [],
        };
        thread.turns.push(turn);
        later(() => runTurn(thread, turn, params));
        return { turn };
      },
    };
    const paged = {
      'model/list': () => ({
        success: true,
        providerId: 'acme',
        models: [{ id: 'acme-1', isDefault: true }, { id: 'acme-2' }],
      }),
      'thread/turns/list': (thread, { limit }) => ({
        data: thread.turns
          .toReversed()
          .slice(0, limit)
          .map(turn => ({ ...turn, items: [] })),
      }),
      'thread/items/list': thread => ({
        data: thread.turns.flatMap(turn => turn.items.map(item => ({ turnId: turn.id, item }))).reverse(),
      }),
    };
    return { ...common, ...(!isMay && paged), ...(!isCurrent && { 'thread/subscribe': watch }) };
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
      .on('message', data => {
        const { id, method, params, result } = JSON.parse(data);
        if (!method) return result && asked.get(id).answer(result);
        if (id === undefined) return;
        calls.push({ method, params });
        try {
          if (!methods[method]) throw { code: -32601, message: 'Method not found' };
          if (params.threadId && !threads.has(params.threadId)) throw { code: -32010, message: 'Thread not found' };
          peer.send({ id, result: methods[method](threads.get(params.threadId), params) });
        } catch (error) {
          peer.send({ id, error: { code: -32603, message: error.message, ...error } });
        }
      });
  });
  await once(server, 'listening');
  const address = `ws://127.0.0.1:${server.address().port}/ws`;
  const close = () => (server.clients.forEach(socket => socket.terminate()), server.close());
  return { address, token, url: `${address}?token=${encodeURIComponent(token)}`, calls, threads, close };
}
