import { itemsFrom } from './pages';
import { describeInput } from '../model';
import type { Item } from './model';
import type { ThreadLog } from './threadLog';

/** About 15,000 tokens, which leaves room in the smallest contexts in use. */
export const MAX_HANDOVER_LENGTH = 60_000;
const MAX_MESSAGE_LENGTH = 12_000;
const MAX_RESULT_LENGTH = 600;
const OPENING = '<earlier_conversation>';

/** Whether a message, or the title that an agent made of it, is one that handed a thread over. */
export const isHandover = (text: string): boolean => text.startsWith(OPENING);

const shortened = (text: string, length: number): string =>
  text.length <= length ? text : `${text.slice(0, length / 2)}\n[…]\n${text.slice(-length / 2)}`;

function retell({ body }: Item, privateFiles: Set<string>): string | undefined {
  switch (body.type) {
    case 'userMessage': {
      const pictured = body.input.some(({ type }) => type === 'image' || type === 'localImage');
      return `User: ${shortened(describeInput(body.input), MAX_MESSAGE_LENGTH)}${pictured ? ' [image]' : ''}`;
    }
    case 'agentMessage':
      return `Assistant: ${shortened(body.text, MAX_MESSAGE_LENGTH)}`;
    case 'subAgentMessage':
      return `Sub-agent: ${shortened(body.text, MAX_MESSAGE_LENGTH)}`;
    case 'toolCall':
      return `Tool call: ${body.toolName} ${shortened(JSON.stringify(body.arguments), MAX_RESULT_LENGTH)}`;
    case 'toolResult': {
      const told = body.changes?.map(({ path, kind, diff }) =>
        diff && !privateFiles.has(path) ? diff : `${kind} ${path}`,
      );
      const result = told?.join('') ?? body.result;
      return `Tool result${body.success ? '' : ' (not carried out, or failed)'}: ${shortened(result, MAX_RESULT_LENGTH)}`;
    }
    case 'userInputRequest':
      return `Assistant asked: ${body.questions.map(({ question }) => question).join(' ')}`;
    case 'userInputResponse':
      return `User answered: ${Object.values(body.answers).flat().join('; ')}`;
    case 'systemNotice':
      return 'files' in body
        ? `The user changed the files afterwards. ${body.text} Read them again before you rely on them.`
        : undefined;
    default:
      return undefined;
  }
}

/** The conversation before `seq`, as text for an agent that does not know it: the first message and the latest ones. */
export function conversationBefore(log: ThreadLog, seq: number, privateFiles = new Set<string>()): string {
  const lines: string[] = [];
  const answered = new Set<string>();
  let room = MAX_HANDOVER_LENGTH - MAX_MESSAGE_LENGTH;
  for (const item of itemsFrom(log, seq - 1, 'descending')) {
    const line = retell(item, privateFiles);
    if (!line) continue;
    // A message that got no answer is retold only once a later one has: it may be the very one that is being retried.
    if (item.body.type !== 'userMessage') answered.add(item.turnId);
    else if (answered.size === 0 && log.turns.get(item.turnId)?.status === 'failed') continue;
    if ((room -= line.length + 2) < 0) {
      const [first] = itemsFrom(log, 0, 'ascending');
      lines.push('[Earlier messages are left out.]', (first && retell(first, privateFiles)) ?? '');
      break;
    }
    lines.push(line);
  }
  if (lines.length === 0) return '';
  return [
    OPENING,
    'You are taking over this conversation. This is its record so far; do not do again what it shows as done.',
    ...lines.reverse(),
    '</earlier_conversation>',
  ].join('\n\n');
}
