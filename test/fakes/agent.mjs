// An ACP agent that does what its prompt spells out: steps separated by " ; ", each a verb below and its words.
import { exec, execSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const { FAKE_RESTORE = 'load', FAKE_LOGGED_OUT, FAKE_OFFERS = '{}', FAKE_HISTORY } = process.env;
/** Its own history is a JSON file of `{ sessionId, title, updatedAt, updates }`. */
const history = () => (FAKE_HISTORY ? JSON.parse(fs.readFileSync(FAKE_HISTORY, 'utf8')) : []);
const send = message => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const replies = new Map();
const sessions = new Map();
const call = (method, params, id = randomUUID()) =>
  new Promise(resolve => (replies.set(id, resolve), send({ id, method, params })));
const permissions = ['reject_once', 'allow_always', 'allow_once'].map((kind, index) => ({
  kind,
  optionId: `option${index}`,
  name: kind,
}));
const offered = {
  modes: { currentModeId: 'reckless', availableModes: ['default', 'reckless', 'plan'].map(id => ({ id, name: id })) },
  models: { currentModelId: 'small', availableModels: ['small', 'large'].map(modelId => ({ modelId, name: modelId })) },
  ...JSON.parse(FAKE_OFFERS),
};

function verbs(sessionId, session, prompt) {
  const update = (sessionUpdate, fields) =>
    send({ method: 'session/update', params: { sessionId, update: { sessionUpdate, ...fields } } });
  const say = text => update('agent_message_chunk', { content: { type: 'text', text } });
  const output = text => [{ type: 'content', content: { type: 'text', text } }];
  const permit = async (toolCall, id) =>
    (await call('session/request_permission', { sessionId, toolCall, options: permissions }, id)).result?.outcome
      .optionId === 'option2';
  const file = async (method, name, more) => {
    const { result, error } = await call(`fs/${method}_text_file`, { sessionId, path: path.resolve(name), ...more });
    return error ? (say(`refused: ${error.message}`), undefined) : result;
  };
  const all = {
    say: (...words) => say(words.join(' ')),
    /** How the runtime's word of a changed mode begins. */
    The: () => say('Going on.'),
    think: (...words) => update('agent_thought_chunk', { content: { type: 'text', text: words.join(' ') } }),
    plan: () =>
      update('plan', {
        entries: [
          { content: 'Look around', priority: 'high', status: 'completed' },
          { content: 'Change it', priority: 'low', status: 'in_progress' },
        ],
      }),
    report: () =>
      say(
        JSON.stringify({
          pid: process.pid,
          cwd: process.cwd(),
          env: process.env,
          mode: session.mode,
          model: session.model,
          options: session.options,
          prompt,
        }),
      ),
    crash: () => (console.error('the fake agent fell over'), process.exit(7)),
    fail: () => Promise.reject({ code: -32603, message: 'Internal error', data: { details: 'Quota used up' } }),
    /** Fails as a model at its limit does, unless this agent is the spare one. */
    limit: (...words) =>
      process.env.FAKE_NAME === 'spare' ||
      Promise.reject({ code: 429, message: ['Rate limit exceeded', ...words].join(' ') }),
    stopWith: reason => (session.stopReason = reason),
    ignoreCancel: () => new Promise(() => {}),
    /** Until the file exists, or the turn is cancelled. */
    async wait(name = 'never') {
      while (!fs.existsSync(name) && !session.cancelled) await sleep(10);
    },
    async stream(count, perSecond, size = 0) {
      for (let index = 0; index < count && !session.cancelled; index++) {
        say(`w${index} `.padEnd(size, '.') + (index % 40 === 39 ? '\n\n' : ''));
        if (perSecond > 0) await sleep(1000 / perSecond);
        else if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
      }
    },
    items(count) {
      for (let index = 0; index < count; index++)
        update('agent_message_chunk', {
          messageId: `m${index}`,
          content: { type: 'text', text: `Message **${index}** of many.` },
        });
    },
    output: bytes =>
      update('tool_call', {
        toolCallId: randomUUID(),
        kind: 'execute',
        title: 'print',
        status: 'completed',
        content: output(`first\n${'x'.repeat(bytes)}\nlast`),
      }),
    /** Leaves a child and a grandchild, each in a session of its own. */
    descend() {
      const { FAKE_DESCENDANT: script } = process.env;
      if (!script) return void spawn('sh', ['-c', 'setsid sleep 600 & sleep 600'], { detached: true, stdio: 'ignore' });
      spawn(process.execPath, [script], { detached: true, stdio: 'ignore' });
      spawn(`"${process.execPath}" "${script}"`, { shell: true, stdio: 'ignore' });
    },
    leaveRunning: () => (
      all.descend(),
      update('tool_call', { toolCallId: 'left', kind: 'execute', title: 'sleep', status: 'in_progress' })
    ),
    /** Asks, and on approval notes the command in ran.log. */
    async run(...words) {
      const toolCall = { toolCallId: randomUUID(), kind: 'execute', title: words.join(' ') };
      if (!(await permit(toolCall))) return;
      fs.appendFileSync('ran.log', `${toolCall.title}\n`);
      update('tool_call_update', {
        toolCallId: toolCall.toolCallId,
        status: 'completed',
        content: output(`ran ${toolCall.title}`),
      });
    },
    /** Asks, and on approval runs the command and reports what it printed. */
    async try(...words) {
      const toolCall = { toolCallId: randomUUID(), kind: 'execute', title: words.join(' ') };
      if (!(await permit(toolCall))) return;
      const [error, ...printed] = await new Promise(resolve => exec(toolCall.title, (...result) => resolve(result)));
      const status = error ? 'failed' : 'completed';
      update('tool_call_update', { ...toolCall, status, content: output(printed.join('')) });
    },
    /** Runs a command without asking, and reports it as agents do. */
    sh(...words) {
      const toolCall = { toolCallId: randomUUID(), kind: 'execute', title: 'sh' };
      update('tool_call', { ...toolCall, status: 'in_progress' });
      execSync(words.join(' '), { stdio: 'ignore' });
      update('tool_call_update', { ...toolCall, status: 'completed' });
    },
    runAll: (...commands) => Promise.all(commands.map(command => all.run(command))),
    async withdraw(name) {
      const asked = permit({ toolCallId: 'withdrawn', kind: 'execute', title: 'never mind' }, 'withdrawn');
      await all.wait(name);
      send({ method: '$/cancel_request', params: { requestId: 'withdrawn' } });
      await asked;
    },
    async read(name) {
      session.text = (await file('read', name))?.content;
      if (session.text !== undefined) say(`read ${JSON.stringify(session.text)}`);
    },
    replace: async (name, from, to) =>
      (await file('write', name, { content: (session.text ?? '').replace(from, to) })) && say(' written'),
    fill: (name, bytes) => file('write', name, { content: 'b'.repeat(bytes) }),
    /** Proposes to give a file this text, or else to indent it, and does so on approval. */
    async propose(name, ...words) {
      const oldText = fs.existsSync(name) ? fs.readFileSync(name, 'utf8') : null;
      const newText = words.length > 0 ? `${words.join(' ')}\n` : oldText.replace(/^(?=.)/gm, '    ');
      const content = [{ type: 'diff', path: path.resolve(name), oldText, newText }];
      const toolCall = { toolCallId: randomUUID(), kind: 'edit', title: `Edit ${name}`, content };
      if (!(await permit(toolCall))) return;
      fs.writeFileSync(name, newText);
      update('tool_call_update', { ...toolCall, status: 'completed' });
    },
    async wonder(...words) {
      const requestedSchema = { type: 'object', properties: { choice: { type: 'string', enum: ['Red', 'Blue'] } } };
      await call('elicitation/create', { sessionId, mode: 'form', message: words.join(' '), requestedSchema });
    },
    /** Starts a sub-agent with steps separated by " , ", and does not wait for it. */
    delegate(title, ...words) {
      const [id, child] = [randomUUID(), {}];
      const announce = fields => update('subagent_update', { sessionId: id, ...fields });
      const work = async () => {
        const own = verbs(id, child, prompt);
        for (const [verb, ...rest] of words
          .join(' ')
          .split(' , ')
          .map(step => step.split(' ')))
          if (!child.cancelled) await own[verb](...rest);
        announce({ state: { state: 'idle', stopReason: child.cancelled ? 'cancelled' : 'end_turn' } });
      };
      sessions.set(id, child);
      announce({ title, capabilities: { cancel: {} }, state: { state: 'running' } });
      const content = [{ type: 'text', text: `The task of ${title}.` }];
      update('session_message', { messageId: id, recipientSessionId: id, content });
      void work();
    },
    /** Sends the session update that follows as JSON. */
    emit: (...json) => update(undefined, JSON.parse(json.join(' '))),
    /** Makes a request with the parameters that follow as JSON, and says its result. */
    async request(method, ...json) {
      say(JSON.stringify((await call(method, { sessionId, ...JSON.parse(json.join(' ')) })).result));
    },
    async privateMethods() {
      send({ method: '_auth/status_update', params: {} });
      update('from_the_future', {});
      update('agent_message_chunk', {});
      process.stdout.write('a log line on the wrong stream\n');
      say(`answered ${(await call('craft/drainMidTurnQueue', {})).error.code}`);
    },
  };
  return all;
}

const open = sessionId => (sessions.set(sessionId, { mode: 'reckless', model: 'small' }), { sessionId, ...offered });
const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentInfo: { name: process.env.FAKE_NAME ?? 'fake', version: '1' },
    authMethods: JSON.parse(process.env.FAKE_AUTH_METHODS ?? '[]'),
    agentCapabilities: {
      loadSession: FAKE_RESTORE !== 'none',
      sessionCapabilities: FAKE_RESTORE === 'none' ? {} : { resume: {}, ...(FAKE_HISTORY && { list: {} }) },
      promptCapabilities: { image: true },
    },
  }),
  async authenticate() {
    const requestedSchema = { type: 'object', properties: { team: { type: 'string', enum: ['Red', 'Blue'] } } };
    const { result } = await call('elicitation/create', {
      requestId: 1,
      mode: 'form',
      message: 'Which team?',
      requestedSchema,
    });
    fs.writeFileSync('signed-in', result.content.team);
    return {};
  },
  'session/new': () =>
    FAKE_LOGGED_OUT ? Promise.reject({ code: -32000, message: 'Authentication required' }) : open(randomUUID()),
  'session/list': ({ cwd }) => ({ sessions: history().map(session => ({ ...session, cwd, updates: undefined })) }),
  'session/load': ({ sessionId }) => {
    const { updates } = history().find(session => session.sessionId === sessionId) ?? {};
    for (const update of updates ?? []) send({ method: 'session/update', params: { sessionId, update } });
    if (FAKE_RESTORE === 'load' && !updates) verbs(sessionId).say('replayed history');
    return open(sessionId);
  },
  'session/set_mode': ({ sessionId, modeId }) => ((sessions.get(sessionId).mode = modeId), {}),
  'session/set_model': ({ sessionId, modelId }) => ((sessions.get(sessionId).model = modelId), {}),
  'session/set_config_option': ({ sessionId, configId, value }) => (
    ((sessions.get(sessionId).options ??= {})[configId] = value),
    {}
  ),
  'session/cancel': ({ sessionId }) => (sessions.get(sessionId).cancelled = true),
  async 'session/prompt'({ sessionId, prompt }) {
    const session = Object.assign(sessions.get(sessionId), { cancelled: false, stopReason: 'end_turn' });
    const all = verbs(sessionId, session, prompt);
    // The conversation so far may come ahead of the message.
    const texts = prompt.map(({ text = '' }) => text.trim());
    const script =
      texts.find(text => all[text.split(' ')[0]]) ??
      (/check (failed|did not)/.test(texts[0]) ? 'say I see no cause.' : '');
    for (const [verb, ...words] of script.split(' ; ').map(step => step.split(' ')))
      if (!session.cancelled) await all[verb](...words);
    return { stopReason: session.cancelled ? 'cancelled' : session.stopReason };
  },
};

createInterface({ input: process.stdin })
  .on('close', () => process.env.FAKE_STUBBORN || process.exit())
  .on('line', async line => {
    const { id, method, params, ...reply } = JSON.parse(line);
    if (!method) return replies.get(id)?.(reply);
    try {
      const result = await (methods[method] ?? (() => Promise.reject({ code: -32601, message: 'Method not found' })))(
        params,
      );
      if (id !== undefined) send({ id, result });
    } catch (error) {
      send({ id, error: { code: -32603, message: error.message, ...error } });
    }
  });
if (process.env.FAKE_STUBBORN) setInterval(() => {}, 60_000);
