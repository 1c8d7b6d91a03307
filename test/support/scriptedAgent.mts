import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import type {
  InitializeResponse,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import type { ClientMethod } from '../../src/protocol/clientRequests';
import type { AcpOptions } from '../../src/runtime/agents/acp/pool';
import type { OfferedSettings } from '../../src/runtime/agents/acp/session/sessionSettings';
import { sandbox } from './fixtures.mjs';
import { acpAgents, startServer } from './inProcessServer.mjs';
import { fake, until } from './sandbox.mjs';

export const never = () => new Promise(() => {});
export const refusal = (code: number, message: string, data?: unknown) => () => Promise.reject({ code, message, data });
export const option = (kind: string, name = kind) => ({ kind, name, optionId: name });
export const modes = (currentModeId: string, ...others: string[]) => ({
  modes: { currentModeId, availableModes: [currentModeId, ...others].map(id => ({ id, name: id })) },
});

type Params = { sessionId: string; prompt: { text: string }[] };
type Session = ReturnType<typeof sessionOn>;
type Answers = Record<string, (params: Params, session: Session) => unknown>;
type Message = { id: string; method?: string; params: Params; env?: Record<string, string>; result?: unknown };

interface Link {
  socket: net.Socket;
  env?: Record<string, string>;
  notify(method: string, params: object): void;
  call(method: string, params: object, id?: string): Promise<{ result?: unknown }>;
}

interface Agent {
  on: Answers;
  links: Link[];
  heard: { method: string; params: Params }[];
  turns: (Session & { prompt: object[]; text: string; end(stopReason?: string): void; fail(error: object): void })[];
}

interface Choices {
  name?: string;
  on?: Answers;
  hello?: Partial<InitializeResponse>;
  offers?: OfferedSettings;
  file?: object;
  timing?: AcpOptions['timing'];
  idleMs?: number;
}

/** What a test can do as one session of the agent. */
function sessionOn(link: Link, sessionId: string) {
  const update = (sessionUpdate: SessionUpdate['sessionUpdate'], fields: object) =>
    link.notify('session/update', { sessionId, update: { sessionUpdate, ...fields } });
  const call = (method: string, params: object) => link.call(method, { sessionId, ...params });
  return {
    link,
    update,
    call,
    say: (text: string) => update('agent_message_chunk', { content: { type: 'text', text } }),
    tool: (fields: Partial<ToolCallUpdate>) => update('tool_call', { toolCallId: 'call', ...fields }),
    /** Gives the id of the chosen option, or `cancelled`. */
    async ask(toolCall: Partial<ToolCallUpdate>, options = [option('allow_once'), option('reject_once')]) {
      const { result } = await call('session/request_permission', {
        toolCall: { toolCallId: 'call', ...toolCall },
        options,
      });
      const { outcome } = result as RequestPermissionResponse;
      return outcome.outcome === 'selected' ? outcome.optionId : outcome.outcome;
    },
  };
}

/** Announces a running sub-agent of a session, and gives the sub-agent's own. */
export function subAgentOf(parent: Session, sessionId: string, fields?: object) {
  const announce = (more: object) => parent.update('subagent_update', { sessionId, ...more });
  announce({ title: sessionId, capabilities: { cancel: {} }, state: { state: 'running' }, ...fields });
  const end = (stopReason = 'end_turn', more?: object) => announce({ state: { state: 'idle', stopReason, ...more } });
  return { ...sessionOn(parent.link, sessionId), announce, end };
}

function serve(socket: net.Socket, agent: Agent) {
  const replies = new Map<string, (reply: { result?: unknown }) => void>();
  const send = (message: object) => socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const link: Link = {
    socket,
    notify: (method, params) => send({ method, params }),
    call: (method, params, id = `ask${replies.size}`) =>
      new Promise(resolve => (replies.set(id, resolve), send({ id, method, params }))),
  };
  agent.links.push(link);
  const take = async ({ id, method, params, env, ...reply }: Message) => {
    if (env) return (link.env = env);
    if (!method) return replies.get(id)?.(reply);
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
export async function scriptedAgent({
  name = 'scripted',
  on,
  hello,
  offers,
  file,
  timing,
  idleMs = 60_000,
}: Choices = {}) {
  const box = sandbox();
  const agent: Agent = { on: {}, links: [], heard: [], turns: [] };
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
  const env = { RELAY_PORT: String((listener.address() as net.AddressInfo).port), MY_API_KEY: 'sk-the-users-own-key' };
  const entry = { command: process.execPath, args: [fake('relayAgent.mjs')], env };
  box.write('home/.craft/acp-agents.json', JSON.stringify({ agents: { first: entry, second: entry }, ...file }));
  const agents = acpAgents(box, idleMs, { replayQuietMs: 50, turnQuietMs: 50, ...timing });
  const server = startServer(box, { agent: agents });
  const viewer = await (await server.viewer()).open();
  const { threadId } = viewer;
  /** Does something that prompts the agent, and gives that prompt. */
  const prompted = async (action: () => unknown) => {
    const count = agent.turns.length;
    await action();
    return until(() => agent.turns[count], 30_000, 2);
  };
  const prompt = (words = 'go', more = {}) => prompted(() => viewer.start(words, more));
  const request = (method: ClientMethod, params?: object) =>
    viewer.client.request(method, { threadId, ...params } as never);
  return {
    ...{ box, server, viewer, agent, prompted, prompt, request },
    async exchange(words: string, answer: string, more?: object) {
      const turn = await prompt(words, more);
      turn.say(answer);
      turn.end();
      await viewer.ended();
      return turn;
    },
    /** Ends the agent's process, and waits until the runtime has noticed. */
    async endProcess() {
      agent.links.at(-1)?.socket.end();
      await until(() => !server.runtime.threads.use(threadId, ({ runner }) => runner.session.isOpen));
    },
    heard: (method: string) => agent.heard.filter(message => message.method === method).map(({ params }) => params),
    mode: async () => (await viewer.client.request('thread/read', { threadId })).thread.configuration?.mode,
    write: (name: string, content: string) => box.write(path.join('project', name), content),
    read: (name: string) => fs.readFileSync(path.resolve(server.workspace, name), 'utf8'),
  };
}
