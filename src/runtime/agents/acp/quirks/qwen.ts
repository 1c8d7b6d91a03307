// Qwen Code, as of 0.24.4.
import path from 'node:path';
import { asList, asText, at } from '../loose';
import { within, type Quirks } from './quirks';
import { anyVendor } from './vendors';

export const qwen: Quirks = {
  id: 'qwen',
  displayName: 'Qwen Code',
  command: 'qwen',
  args: ['--acp'],
  pattern: /\bqwen(-code)?\b/i,
  packages: ['@qwen-code/qwen-code@0.24.4'],
  nodeMajor: 22,
  login: 'qwen',
  loginArgs: [],
  resumeArgs: id => ['--resume', id],
  askingMode: 'default',
  looserModes: { 'auto-edit': 'edits', auto: 'edits', yolo: 'everything' },
  usesEditorFiles: true,
  dropsEmptySessions: true,
  retriesSilently: true,
  sandbox: {
    hosts: anyVendor.hosts,
    variables: /^(QWEN|DASHSCOPE|BAILIAN|OPENAI|ANTHROPIC|GEMINI)_/,
    settings: within('.qwen', 'settings.json', '.env', 'QWEN.md', 'agents', 'commands', 'skills'),
    logins: ['.qwen/oauth_creds.json'],
    movedBy: { '.qwen': 'QWEN_HOME' },
    historyFolder: env => path.join(env.QWEN_HOME ?? `${env.HOME}/.qwen`, 'projects'),
  },

  // It says when a turn of its own has ended.
  watch: signals => ({ notification: method => void (method === '_qwencode/end_turn' && signals.working(false)) }),

  // A command's content is a report for the model. The output itself is in the raw result.
  readCall(_, { rawOutput }) {
    const output = at(rawOutput, 'type') === 'shell_result' ? asText(at(rawOutput, 'output')) : undefined;
    return output === undefined ? undefined : { output };
  },

  // It reads the answers from the reply, by each question's place.
  questionsIn({ toolCall }) {
    if (at(toolCall, '_meta', 'qwenInteractionKind') !== 'user_question') return undefined;
    const text = (value: unknown, name: string): string => asText(at(value, name)) ?? '';
    return {
      questions: asList(at(toolCall, 'rawInput', 'questions')).map((question, index) => ({
        id: String(index),
        header: text(question, 'header'),
        question: text(question, 'question'),
        options: asList(at(question, 'options')).map(option => ({
          label: text(option, 'label'),
          description: text(option, 'description'),
        })),
        isOther: true,
        isSecret: false,
        ...(at(question, 'multiSelect') === true && { allowsSeveral: true }),
      })),
      answer: answers => ({
        answers: Object.fromEntries(Object.entries(answers).map(([id, all]) => [id, all.join(', ')])),
      }),
    };
  },
};
