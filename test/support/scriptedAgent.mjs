import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { sandbox } from './fixtures.mjs';
import { acpAgents, startServer } from './inProcessServer.mjs';
import { fake, until } from './sandbox.mjs';

export const never = () => new Promise(() => {});
export const refusal = (code, message, data) => () => Promise.reject({ code, message, data });
export const option = (kind, name = kind) => ({ kind, name, optionId: name });
export const modes = (currentModeId, ...others) => ({
  modes: { currentModeId, availableModes: [currentModeId, ...others].map(id => ({ id, name: id })) },
});

/** What a test can do as one session of the agent. */
function sessionOn(link, sessionId) {
  const update = (sessionUpdate, fields) =>
    link.notify('session/update', { sessionId, update: { sessionUpdate, ...fields } });
  const call = (method, params) => link.call(method, { sessionId, ...params });
  return {
    link,
    update,
    call,
    say: text => update('agent_message_chunk', { content: { type: 'text', text } }),
    tool: fields => update('tool_call', { toolCallId: 'call', ...fields }),
    /** Gives the id of the chosen option, or `cancelled`. */
    async ask(toolCall, options = [option('allow_once'), option('reject_once')]) {
      const { result } = await call('session/request_permission', {
        toolCall: { toolCallId: 'call', ...toolCall },
        options,
      });
      return result.outcome.optionId ?? result.outcome.outcome;
    },
  };
}

function serve(socket, agent) {
  const replies = new Map();
  const send = message => socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const link = {
    socket,
    notify: (method, params) => send({ method, params }),
    call: (method, params, id = `ask${replies.size}`) =>
      new Promise(resolve => (replies.set(id, resolve), send({ id, method, params }))),
  };
  agent.links.push(link);
  const take = async ({ id, method, params, env, ...reply }) => {
    if (env) return (link.env = env);
    if (!method) return replies.get(id)(reply);
    agent.heard.push({ method, params });
    try {
      const result = (await agent.on[method]?.(params, sessionOn(link, params.sessionId))) ?? {};
      if (id !== undefined) send({ id, result });
    } catch (error) {
      send({ id, error });
    }
  };
  createInterface({ input: socket.on('error', () => {}) })
    .on('error', () => {})
    .on('line', line => void take(JSON.parse(line)));
}

/**
 * A thread on the real ACP bridge, whose agent is this test. `on` replaces the agent's answer to a method, `hello` adds
 * to its handshake, `offers` to its sessions, and `file` to the agents file. `prompt()` gives the turn in progress.
 */
export async function scriptedAgent({ name = 'scripted', on, hello, offers, file, timing, idleMs = 60_000 } = {}) {
  const box = sandbox();
  const agent = { links: [], heard: [], turns: [] };
  let sessions = 0;
  agent.on = {
    initialize: () => ({ protocolVersion: 1, agentInfo: { name, version: '1' }, ...hello }),
    'session/new': () => ({ sessionId: `session${++sessions}`, ...offers }),
    'session/resume': () => offers,
    'session/prompt': ({ prompt }, session) =>
      new Promise((resolve, fail) => {
        const end = (stopReason = 'end_turn') => resolve({ stopReason });
        agent.turns.push({ ...session, prompt, text: prompt.map(({ text }) => text).join(''), end, fail });
      }),
    'session/cancel': () => agent.turns.at(-1)?.end('cancelled'),
    ...on,
  };
  const listener = net.createServer({ noDelay: true }, socket => serve(socket, agent));
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => listener.close());
  const env = { RELAY_PORT: String(listener.address().port), MY_API_KEY: 'sk-the-users-own-key' };
  const entry = { command: process.execPath, args: [fake('relayAgent.mjs')], env };
  box.write('home/.craft/acp-agents.json', JSON.stringify({ agents: { first: entry, second: entry }, ...file }));
  const agents = acpAgents(box, idleMs, { replayQuietMs: 50, turnQuietMs: 50, ...timing });
  const server = startServer(box, { agent: agents });
  const viewer = await (await server.viewer()).open();
  const { threadId } = viewer;
  /** Does something that prompts the agent, and gives that prompt. */
  const prompted = async action => {
    const count = agent.turns.length;
    await action();
    return until(() => agent.turns[count], 30_000, 2);
  };
  const prompt = (words = 'go', more = {}) => prompted(() => viewer.start(words, more));
  const request = (method, params) => viewer.client.request(method, { threadId, ...params });
  return {
    ...{ box, server, viewer, agent, prompted, prompt, request },
    async exchange(words, answer, more) {
      const turn = await prompt(words, more);
      turn.say(answer);
      turn.end();
      await viewer.ended();
      return turn;
    },
    /** Ends the agent's process, and waits until the runtime has noticed. */
    async endProcess() {
      agent.links.at(-1).socket.end();
      await until(() => !server.runtime.use(threadId, ({ runner }) => runner.session.isOpen));
    },
    heard: method => agent.heard.filter(message => message.method === method).map(({ params }) => params),
    mode: async () => (await request('thread/read')).thread.configuration.mode,
    write: (name, content) => box.write(path.join('project', name), content),
    read: name => fs.readFileSync(path.resolve(server.workspace, name), 'utf8'),
  };
}
