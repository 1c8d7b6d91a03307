export const at = '2026-05-05T10:00:00.0000000+00:00';

export const notify = (targets, method, params) => [...targets].forEach(peer => peer.send({ method, params }));

/**
 * One turn of the stand-in for DotCraft. A message containing "edit" asks for approval, "question" asks a question,
 * "flood" prints 5 MB, "fail" fails, and "hold" waits for `thread.script`, which it hands the means to add to the turn.
 */
export async function runTurn({ generation, peers }, thread, turn, { input, clientUserMessageId }) {
  const [isMay, isCurrent] = [generation === 'may', generation === 'current'];
  const [threadId, turnId, text] = [thread.id, turn.id, input[0]?.text ?? ''];
  const feed = (method, params) => notify(thread.watchers, method, params);
  const activity = runtime =>
    notify(peers, isCurrent ? 'thread/status/changed' : 'thread/runtimeChanged', {
      threadId,
      runtime: (thread.runtime = runtime),
    });
  const begin = (type, payload) => {
    const item = {
      id: `item_${String(turn.items.length + 1).padStart(3, '0')}`,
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
  const parts = input[0]?.type === 'skillRef' && { nativeInputParts: input };
  add('userMessage', { text, ...parts, ...(isCurrent && { clientUserMessageId }) });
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
      target: `${thread.workspacePath}/a.txt`,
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
  if (text.includes('hold')) await thread.script({ add, begin, finish, feed, turn, threadId, turnId });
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
