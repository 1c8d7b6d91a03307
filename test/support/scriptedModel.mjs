import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { codexAcp, geminiCli } from '../tools/programs.mjs';

/** A step at which the model waits until the test lets it go on. */
export function gate() {
  const step = {};
  step.reached = new Promise(resolve => (step.arrive = resolve));
  step.opened = new Promise(resolve => (step.open = resolve));
  return step;
}

const textOf = parts => (Array.isArray(parts) ? parts.map(part => part.text ?? '').join('\n') : String(parts ?? ''));

/** The two model APIs, each as a way to read a request and to write the steps of a reply. */
const gemini = {
  history: body =>
    body.contents.map(({ role, parts }) => ({
      role: parts.some(part => part.functionResponse) ? 'tool' : role,
      text: textOf(parts),
      raw: JSON.stringify(parts),
    })),
  reply(send) {
    const candidate = (parts, more) =>
      send({
        candidates: [{ content: { role: 'model', parts }, ...more }],
        usageMetadata: { promptTokenCount: 9, candidatesTokenCount: 3, totalTokenCount: 12 },
      });
    const call = (name, args) => candidate([{ functionCall: { name, args } }]);
    return {
      text: text => candidate([{ text }]),
      thought: text => candidate([{ text, thought: true }]),
      edit: ({ file, from, to }) =>
        call('replace', { file_path: file, old_string: from, new_string: to, instruction: 'Make the change' }),
      write: ({ file, content }) => call('write_file', { file_path: file, content }),
      read: file => call('read_file', { file_path: file }),
      run: command => call('run_shell_command', { command, description: 'Run it' }),
      end: () => candidate([{ text: '' }], { finishReason: 'STOP' }),
    };
  },
};

let responseCount = 0;
const responses = {
  history: body =>
    body.input.map(entry => ({
      role: entry.type?.endsWith('_output') ? 'tool' : entry.role,
      text: textOf(entry.content),
      raw: JSON.stringify(entry),
    })),
  reply(send) {
    const id = `r${++responseCount}`;
    const message = { type: 'message', id: `m_${id}`, role: 'assistant', content: [] };
    let said;
    const finishText = () =>
      said &&
      send({
        type: 'response.output_item.done',
        output_index: 0,
        item: { ...message, content: [{ type: 'output_text', text: said }] },
      });
    const exec = args =>
      send({
        type: 'response.output_item.done',
        output_index: 1,
        item: { type: 'function_call', call_id: `c_${id}`, name: 'exec_command', arguments: JSON.stringify(args) },
      });
    send({ type: 'response.created', response: { id } });
    return {
      text(delta) {
        if (!said) send({ type: 'response.output_item.added', output_index: 0, item: message });
        said = (said ?? '') + delta;
        send({ type: 'response.output_text.delta', item_id: message.id, output_index: 0, content_index: 0, delta });
      },
      thought: () => {},
      edit: ({ file, from, to }) =>
        exec({
          cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Update File: ${file}\n@@\n-${from}\n+${to}\n*** End Patch\nEND`,
        }),
      run: cmd => exec({ cmd, sandbox_permissions: 'require_escalated', justification: 'Run it' }),
      end() {
        finishText();
        send({
          type: 'response.completed',
          response: { id, usage: { input_tokens: 9, output_tokens: 3, total_tokens: 12 } },
        });
      },
    };
  },
};

/**
 * A model on loopback. `model.on(prompt, first, second, …)` scripts the replies to a prompt: the second follows the
 * first one's tool result, and so on. A reply is a list of steps: text, a gate, or `{ thought | edit | write | read | run }`.
 */
export async function startModel(box) {
  const scripts = new Map();
  const model = { on: (prompt, ...replies) => scripts.set(prompt, replies), lastHistory: '' };
  const server = http.createServer(async (request, response) => {
    const api = /generateContent/i.test(request.url) ? gemini : request.url.endsWith('/responses') && responses;
    if (!api || request.method !== 'POST') return response.writeHead(404).end('{}');
    const body = await json(request);
    const history = api.history(body);
    const promptIn = ({ role, text }) =>
      role === 'user' &&
      [...scripts.keys()]
        .filter(prompt => text.includes(prompt))
        .sort((a, b) => text.lastIndexOf(b) - text.lastIndexOf(a) || b.length - a.length)[0];
    // Agents also ask their model for titles and summaries, without tools.
    const asked = body.tools?.length ? history.findLastIndex(promptIn) : -1;
    if (asked >= 0) model.lastHistory = history.map(entry => entry.raw).join('\n');
    const steps = scripts.get(promptIn(history[asked] ?? {}))?.[
      history.slice(asked).filter(entry => entry.role === 'tool').length
    ] ?? ['Done.'];
    if (steps.status)
      return response
        .writeHead(steps.status, { 'content-type': 'application/json' })
        .end(JSON.stringify({ error: { code: steps.status, message: steps.message } }));
    if (api === gemini && !request.url.includes('stream'))
      return response
        .setHeader('content-type', 'application/json')
        .end(
          JSON.stringify({
            candidates: [{ content: { role: 'model', parts: [{ text: '{}' }] }, finishReason: 'STOP' }],
          }),
        );
    response.setHeader('content-type', 'text/event-stream');
    const reply = api.reply(event =>
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`),
    );
    for (const step of steps) {
      if (typeof step === 'string') reply.text(step);
      else if (step.opened) await (step.arrive(), step.opened);
      else for (const [kind, value] of Object.entries(step)) reply[kind](value);
    }
    reply.end();
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  box.defer(() => server.close().closeAllConnections());
  return Object.assign(model, { url: `http://127.0.0.1:${server.address().port}` });
}

const offline = {
  NO_BROWSER: '1',
  npm_config_offline: 'true',
  PATH: `${path.dirname(process.execPath)}:/usr/bin:/bin`,
};

/** Makes the real Gemini CLI the sandbox's agent, with everything that would leave the machine switched off. */
export function useGemini(box, model) {
  const settings = {
    security: { auth: { selectedType: 'gemini-api-key' } },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    tools: { useRipgrep: false },
  };
  box.write(path.join(box.home, '.gemini/settings.json'), JSON.stringify(settings));
  const env = {
    ...offline,
    GEMINI_API_KEY: 'scripted-model-key',
    GOOGLE_GEMINI_BASE_URL: model.url,
    GEMINI_CLI_NO_RELAUNCH: 'true',
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
  };
  box.useAgents({ gemini: { command: geminiCli(), args: ['--acp', '-m', 'gemini-2.5-flash'], env } });
}

export function configureCodex(box, modelUrl) {
  const features = [
    'plugins',
    'remote_plugin',
    'apps',
    'api_key_model_discovery',
    'model_catalog_lookup',
    'unbounded_connection_retries',
  ];
  const config = [
    'model = "scripted"',
    'model_provider = "loopback"',
    'check_for_update_on_startup = false',
    'web_search = "disabled"',
    'otel.metrics_exporter = "none"',
    'analytics.enabled = false',
    'feedback.enabled = false',
    ...features.map(name => `features.${name} = false`),
    `model_providers.loopback = { name = "loopback", base_url = "${modelUrl}/v1", wire_api = "responses" }`,
  ];
  box.write(path.join(box.home, '.codex/config.toml'), config.join('\n'));
}

export function useCodex(box, model) {
  configureCodex(box, model.url);
  box.useAgents({ codex: { command: codexAcp(), env: offline } });
}
