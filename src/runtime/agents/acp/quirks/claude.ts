// claude-agent-acp, as of 0.101.0.
import path from 'node:path';
import { parseJson } from '../../../../system/errors';
import { asList, asNumber, asObject, asText, at } from '../loose';
import { within, type Quirks } from './quirks';
import { ANTHROPIC } from './vendors';

/** It tells of retries, and of work between turns and its failure, only in these messages of its SDK. */
const wanted = [
  ...['api_retry', 'session_state_changed', 'background_tasks_changed'].map(subtype => ({ type: 'system', subtype })),
  { type: 'result', origin: 'task-notification' },
];

export const claude: Quirks = {
  id: 'claude',
  displayName: 'Claude',
  command: 'claude-agent-acp',
  args: [],
  pattern: /\bclaude-(agent|code)-acp\b/i,
  packages: ['@agentclientprotocol/claude-agent-acp@0.101.0'],
  nodeMajor: 22,
  login: 'claude-agent-acp --cli auth login',
  resumeArgs: id => ['--cli', '--resume', id],
  keyVariable: 'ANTHROPIC_API_KEY',
  askingMode: 'default',
  looserModes: { acceptEdits: 'edits', auto: 'edits', bypassPermissions: 'everything' },
  exposesMcpServers: true,
  dropsEmptySessions: true,
  sessionMeta: { claudeCode: { emitRawSDKMessages: wanted } },
  sandbox: {
    hosts: ANTHROPIC,
    variables: /^(ANTHROPIC|CLAUDE)_/,
    settings: [
      '.claude.json',
      ...within('.claude', 'settings.json', 'CLAUDE.md', 'rules', 'agents', 'commands', 'skills', 'plugins', 'hooks'),
    ],
    trim(name, text, cwd) {
      if (name !== '.claude.json') return undefined;
      const state = asObject(parseJson(text));
      return JSON.stringify({ ...state, githubRepoPaths: undefined, projects: { [cwd]: at(state, 'projects', cwd) } });
    },
    logins: ['.claude/.credentials.json'],
    movedBy: { '.claude': 'CLAUDE_CONFIG_DIR' },
    historyFolder: env => path.join(env.CLAUDE_CONFIG_DIR ?? `${env.HOME}/.claude`, 'projects'),
  },

  replayedText: ({ type, text }) =>
    type === 'userMessage' && /^\[Request interrupted by user[^\]]*\]$/.test(text) ? '' : text,

  watch: signals => ({
    update(update) {
      const limit = at(update, '_meta', '_claude/rateLimit');
      const seconds = at(limit, 'status') === 'rejected' ? asNumber(at(limit, 'resetsAt')) : undefined;
      if (limit) signals.limitEnds(seconds ? new Date(seconds * 1000) : undefined);
      return false;
    },
    notification(method, params) {
      const field = (name: string): unknown =>
        method === '_claude/sdkMessage' ? at(params, 'message', name) : undefined;
      if (field('subtype') === 'session_state_changed') signals.working(field('state') !== 'idle');
      if (field('subtype') === 'background_tasks_changed') signals.backgroundWork(asList(field('tasks')).length > 0);
      const failure = field('type') === 'result' && field('is_error') === true && asText(field('result'));
      if (failure) signals.fails(failure);
      if (field('subtype') !== 'api_retry') return;
      const [status, attempt = 1] = [asNumber(field('error_status')), asNumber(field('attempt'))];
      const reason = `${status ?? ''} ${asText(field('error'))?.replaceAll('_', ' ') ?? 'no answer'}`.trim();
      // It tries a refused key ten times, over minutes. The first retry may be the one that renews a login.
      if (status === 401 && attempt > 1) signals.hopeless(reason);
      else signals.retrying(reason, attempt);
    },
  }),

  // A command's content is fenced as Markdown, and its exit code is a line of the text, or implied by its absence.
  readCall({ kind, status }, update) {
    if (kind !== 'command') return undefined;
    const result = (name: string): unknown => at(update, '_meta', 'claudeCode', 'toolResponse', name);
    if (result('interrupted') === false && !result('backgroundTaskId') && !result('returnCodeInterpretation'))
      return { exitCode: 0 };
    const output = asText(update.rawOutput);
    const [line = '', code] = (status === 'failed' && /^Exit code (\d+)\n?/.exec(output ?? '')) || [];
    return output === undefined
      ? undefined
      : { output: output.slice(line.length), ...(code && { exitCode: Number(code) }) };
  },
};
