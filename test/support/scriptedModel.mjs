import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { stepsFor } from './agentTools.mjs';
import { modelApis } from './modelApis.mjs';

export { configureCodex, useGemini } from './realAgents.mjs';

/** A step at which the model waits until the test lets it go on. */
export function gate() {
  const step = {};
  step.reached = new Promise(resolve => (step.arrive = resolve));
  step.opened = new Promise(resolve => (step.open = resolve));
  return step;
}

async function stream(response, api, body, steps) {
  response.setHeader('content-type', 'text/event-stream');
  const reply = api.reply(event => {
    const data = typeof event === 'string' ? event : JSON.stringify(event);
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${data}\n\n`);
  }, body);
  const names = api.tools(body);
  for (const step of steps) {
    const [[kind, value]] = typeof step === 'string' ? [['text', step]] : Object.entries(step);
    if (step.opened) await (step.arrive(), step.opened);
    else if (kind === 'text' || kind === 'thought') reply[kind](value);
    else reply.call(...(kind === 'call' ? value(names) : stepsFor(names)[kind](value)));
  }
  reply.end();
  response.end();
}

const isCall = step => typeof step !== 'string' && !step.opened && !step.thought;

/** The reply that follows this many tool results. */
function replyAfter(replies, results) {
  let calls = 0;
  for (const reply of replies) {
    if (calls >= results) return reply;
    calls += Math.max(1, reply.filter?.(isCall).length ?? 0);
  }
  return ['Done.'];
}

/**
 * A model on loopback. `model.on(prompt, first, second, …)` scripts the replies to a prompt: the second follows the
 * first one's tool results, and so on. A reply is `{ status, message }`, or a list of steps: text, a gate,
 * `{ thought | read | edit | write | remove | move | run }`, or `{ call: toolNames => [name, arguments] }`.
 */
export async function startModel(box) {
  const scripts = new Map();
  const model = { on: (prompt, ...replies) => scripts.set(prompt, replies), lastHistory: '', requests: [] };
  const promptIn = ({ role, text }) =>
    role === 'user' &&
    [...scripts.keys()]
      .filter(prompt => text.includes(prompt))
      .sort((a, b) => text.lastIndexOf(b) - text.lastIndexOf(a) || b.length - a.length)[0];
  const server = http.createServer(async (request, response) => {
    const answer = (status, value) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
    const api = modelApis.find(({ serves }) => serves(request.url));
    if (!api || request.method !== 'POST') return answer(404, {});
    const body = await json(request).catch(() => undefined);
    if (!body) return response.destroy();
    const history = api.history(body);
    // Agents also ask their model for titles and summaries, without tools.
    const asked = api.tools(body).length > 0 ? history.findLastIndex(promptIn) : -1;
    const prompt = promptIn(history[asked] ?? {});
    if (prompt) {
      model.lastHistory = history.map(entry => entry.raw).join('\n');
      model.requests.push({ prompt, history: model.lastHistory, body, url: request.url, headers: request.headers });
    }
    const results = history.slice(asked).filter(entry => entry.role === 'tool').length;
    const steps = replyAfter(scripts.get(prompt) ?? [], results);
    if (steps.status) return answer(steps.status, api.error(steps.status, steps.message));
    return api.streams(request.url, body) ? stream(response, api, body, steps) : answer(200, api.whole(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
}
