import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { deferred } from '../../src/system/async';
import { stepsFor, type Call, type Steps } from './agentTools.mjs';
import { modelApis, type Json, type ModelApi } from './modelApis.mjs';
import type { Sandbox } from './sandbox.mjs';

export { configureCodex, useGemini } from './realAgents.mjs';

/** What the model calls any conversation. */
export const TITLE = 'A scripted title';

type ToolStep = { [K in keyof Steps]: Record<K, Parameters<Steps[K]>[0]> }[keyof Steps];
type Step = string | ReturnType<typeof gate> | { thought: string } | { call: (tools: string[]) => Call } | ToolStep;
export type ModelReply = Step[] | { status: number; message: string };

/** A step at which the model waits until the test lets it go on. */
export function gate() {
  const [reached, opened] = [deferred<void>(), deferred<void>()];
  return { reached: reached.promise, arrive: reached.resolve, opened: opened.promise, open: opened.resolve };
}

async function stream(response: http.ServerResponse, api: ModelApi, body: Json, steps: Step[]) {
  response.setHeader('content-type', 'text/event-stream');
  const reply = api.reply(event => {
    const data = typeof event === 'string' ? event : JSON.stringify(event);
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
  }, body);
  const names = api.tools(body);
  for (const step of steps) {
    if (typeof step === 'string') reply.text(step);
    else if ('thought' in step) reply.thought(step.thought);
    else if ('call' in step) reply.call(...step.call(names));
    else if ('opened' in step) {
      step.arrive();
      await step.opened;
    } else
      for (const [kind, value] of Object.entries(step))
        reply.call(...stepsFor(names)[kind as keyof Steps](value as never));
  }
  reply.end();
  response.end();
}

const isCall = (step: Step) => typeof step !== 'string' && !('opened' in step) && !('thought' in step);

/** The reply that follows this many tool results. */
function replyAfter(replies: ModelReply[], results: number): ModelReply {
  let calls = 0;
  for (const reply of replies) {
    if (calls >= results) return reply;
    calls += Math.max(1, Array.isArray(reply) ? reply.filter(isCall).length : 0);
  }
  return ['Done.'];
}

/** Undefined unless the agent asks for a title, as plain text or in a schema. */
function titleReply(api: ModelApi, body: Json): ModelReply | undefined {
  if (/"title"/.test(JSON.stringify(body.text?.format ?? body.output_config?.format ?? '')))
    return [JSON.stringify({ title: TITLE })];
  return api.tools(body).length === 0 && /\btitle\b/.test(api.history(body)[0]?.text ?? '') ? [TITLE] : undefined;
}

export type Model = Awaited<ReturnType<typeof startModel>>;

/**
 * A model on loopback. `model.on(prompt, first, second, …)` scripts the replies to a prompt: the second follows the
 * first one's tool results, and so on. A reply is `{ status, message }`, or a list of steps: text, a gate,
 * `{ thought | read | edit | write | remove | move | run }`, or `{ call: toolNames => [name, arguments] }`.
 */
export async function startModel(box: Sandbox) {
  const scripts = new Map<string, ModelReply[]>();
  const requests: { prompt: string; history: string; body: Json; url: string; headers: object }[] = [];
  const model = {
    on: (prompt: string, ...replies: ModelReply[]) => scripts.set(prompt, replies),
    lastHistory: '',
    requests,
  };
  const promptIn = ({ role = '', text = '' }) =>
    role === 'user' &&
    [...scripts.keys()]
      .filter(prompt => text.includes(prompt))
      .sort((a, b) => text.lastIndexOf(b) - text.lastIndexOf(a) || b.length - a.length)[0];
  const server = http.createServer(async (request, response) => {
    const { url = '', headers } = request;
    const answer = (status: number, value?: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    const api = modelApis.find(({ serves }) => serves(url));
    if (!api || request.method !== 'POST') return answer(404, {});
    const body = await json(request).catch(() => undefined);
    if (!body) return response.destroy();
    const history = api.history(body);
    // Agents also ask their model for titles and summaries, without tools. Qwen Code asks with them, at some time after a
    // turn, what the user may type next and what to remember. That must not pass for a later turn's request.
    const ends = [history[0], history.at(-1)].map(entry => entry?.text).join();
    const isAside = api.tools(body).length === 0 || /\[SUGGESTION MODE|acting as the managed memory/.test(ends);
    const asked = isAside ? -1 : history.findLastIndex(promptIn);
    const prompt = promptIn(history[asked] ?? {});
    if (prompt) {
      model.lastHistory = history.map(entry => entry.raw).join('\n');
      model.requests.push({ prompt, history: model.lastHistory, body, url, headers });
    }
    const results = history.slice(asked).filter(entry => entry.role === 'tool').length;
    const steps = titleReply(api, body) ?? replyAfter(scripts.get(prompt || '') ?? [], results);
    if ('status' in steps) return answer(steps.status, api.error(steps.status, steps.message));
    return api.streams(url, body) ? stream(response, api, body, steps) : answer(200, api.whole?.(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
}
