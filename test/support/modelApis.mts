// The four model APIs that agents speak, each as a way to read a request and to write a reply.

/** Each API's own JSON, which is no type of ours. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any
export type Json = any;

export interface ModelApi {
  serves(url: string): boolean;
  streams(url: string, body: Json): boolean;
  tools(body: Json): string[];
  history(body: Json): { role: string; text: string; raw: string }[];
  whole?(body: Json): object;
  error(status: number, message: string): object;
  reply(
    send: (event: Json) => void,
    body: Json,
  ): { text(text: string): void; thought(text: string): void; call(name: string, input: object): void; end(): void };
}

const textOf = (parts: Json) =>
  Array.isArray(parts) ? parts.map(part => part.text ?? '').join('\n') : String(parts ?? '');
const entry = (role: string, content: Json, raw: Json) => ({ role, text: textOf(content), raw: JSON.stringify(raw) });

let serial = 0;
const nextId = (prefix: string) => `${prefix}_${process.pid}_${++serial}`;

const gemini: ModelApi = {
  serves: url => /generateContent/i.test(url),
  streams: url => url.includes('stream'),
  tools: body =>
    (body.tools ?? []).flatMap((tool: Json) => tool.functionDeclarations ?? []).map(({ name }: Json) => name),
  history: body =>
    body.contents.flatMap(({ role, parts }: Json) =>
      parts.map((part: Json) => entry(part.functionResponse ? 'tool' : role, [part], part)),
    ),
  whole: () => ({ candidates: [{ content: { role: 'model', parts: [{ text: '{}' }] }, finishReason: 'STOP' }] }),
  error: (code, message) => ({ error: { code, message } }),
  reply(send) {
    const usageMetadata = { promptTokenCount: 9000, candidatesTokenCount: 3, totalTokenCount: 9003 };
    const candidate = (parts: Json, more?: object) =>
      send({ candidates: [{ content: { role: 'model', parts }, ...more }], usageMetadata });
    return {
      text: text => candidate([{ text }]),
      thought: text => candidate([{ text, thought: true }]),
      call: (name, args) => candidate([{ functionCall: { name, args } }]),
      end: () => candidate([{ text: '' }], { finishReason: 'STOP' }),
    };
  },
};

const openAiError = (status: number, message: string) => ({
  error: {
    message,
    type: status === 429 ? 'rate_limit_error' : 'invalid_request_error',
    code: { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? 'invalid_value',
  },
});

const responses: ModelApi = {
  serves: url => url.endsWith('/responses'),
  streams: () => true,
  tools: body =>
    (body.tools ?? []).flatMap(
      (tool: Json) => tool.tools?.map(({ name }: Json) => `${tool.name}/${name}`) ?? tool.name ?? [],
    ),
  history: body =>
    body.input.map((item: Json) => entry(item.type?.endsWith('_output') ? 'tool' : item.role, item.content, item)),
  error: openAiError,
  reply(send) {
    const id = nextId('resp');
    const message = { type: 'message', id: `msg_${id}`, role: 'assistant', content: [] };
    let [said, index] = ['', 0];
    const done = (item: Json) => send({ type: 'response.output_item.done', output_index: index++, item });
    const finishText = () => {
      if (said) done({ ...message, content: [{ type: 'output_text', text: said }] });
      said = '';
    };
    send({ type: 'response.created', response: { id } });
    return {
      text(delta) {
        if (!said) send({ type: 'response.output_item.added', output_index: index, item: message });
        said += delta;
        send({ type: 'response.output_text.delta', item_id: message.id, output_index: index, content_index: 0, delta });
      },
      thought: () => {},
      call(fullName, args) {
        const [name, namespace] = fullName.split('/').reverse();
        finishText();
        done({ type: 'function_call', call_id: nextId('call'), name, namespace, arguments: JSON.stringify(args) });
      },
      end() {
        finishText();
        const usage = { input_tokens: 9000, output_tokens: 3, total_tokens: 9003 };
        send({ type: 'response.completed', response: { id, usage } });
      },
    };
  },
};

const chatUsage = { prompt_tokens: 9000, completion_tokens: 3, total_tokens: 9003 };
const chat: ModelApi = {
  serves: url => url.includes('/chat/completions'),
  streams: (_, body) => body.stream,
  tools: body => (body.tools ?? []).map((tool: Json) => tool.function.name),
  history: body => body.messages.map((message: Json) => entry(message.role, message.content, message)),
  whole: ({ model }) => ({
    id: nextId('chat'),
    object: 'chat.completion',
    model,
    choices: [{ index: 0, message: { role: 'assistant', content: 'Done.' }, finish_reason: 'stop' }],
    usage: chatUsage,
  }),
  error: openAiError,
  reply(send, { model }) {
    const head = { id: nextId('chat'), object: 'chat.completion.chunk', created: 1, model };
    const chunk = (delta: Json, finish_reason: string | null = null, usage?: object) =>
      send({ ...head, choices: [{ index: 0, delta, finish_reason }], usage });
    let calls = 0;
    chunk({ role: 'assistant' });
    return {
      text: content => chunk({ content }),
      thought: reasoning_content => chunk({ reasoning_content }),
      call(name, args) {
        const called = { name, arguments: JSON.stringify(args) };
        chunk({ tool_calls: [{ index: calls++, id: nextId('call'), type: 'function', function: called }] });
      },
      end() {
        chunk({}, calls ? 'tool_calls' : 'stop', chatUsage);
        send('[DONE]');
      },
    };
  },
};

const emptyMessage = (model: string) => ({
  id: nextId('msg'),
  type: 'message',
  role: 'assistant',
  model,
  content: [],
  stop_reason: null,
  usage: { input_tokens: 9000, output_tokens: 3 },
});
const messages: ModelApi = {
  serves: url => /\/messages(\?|$)/.test(url),
  streams: (_, body) => body.stream,
  tools: body => (body.tools ?? []).map(({ name }: Json) => name),
  history: body =>
    body.messages.flatMap(({ role, content }: Json) =>
      (Array.isArray(content) ? content : [{ text: content }]).map(part =>
        entry(part.type === 'tool_result' ? 'tool' : role, [part], part),
      ),
    ),
  whole: ({ model }) => ({
    ...emptyMessage(model),
    content: [{ type: 'text', text: 'Done.' }],
    stop_reason: 'end_turn',
  }),
  error: (status, message) => ({
    type: 'error',
    error: {
      type: { 401: 'authentication_error', 429: 'rate_limit_error' }[status] ?? 'invalid_request_error',
      message,
    },
  }),
  reply(send, { model }) {
    const message = emptyMessage(model);
    let [index, open, called] = [-1, '', false];
    const close = () => open && send({ type: 'content_block_stop', index });
    const add = (block: Json, delta: Json) => {
      if (open !== 'text' || block.type !== 'text') {
        close();
        send({ type: 'content_block_start', index: ++index, content_block: block });
        open = block.type;
      }
      send({ type: 'content_block_delta', index, delta });
    };
    send({ type: 'message_start', message });
    return {
      text: text => add({ type: 'text', text: '' }, { type: 'text_delta', text }),
      thought: () => {},
      call(name, args) {
        called = true;
        add(
          { type: 'tool_use', id: nextId('toolu'), name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(args) },
        );
      },
      end() {
        close();
        send({ type: 'message_delta', delta: { stop_reason: called ? 'tool_use' : 'end_turn' }, usage: message.usage });
        send({ type: 'message_stop' });
      },
    };
  },
};

export const modelApis = [gemini, responses, chat, messages];
