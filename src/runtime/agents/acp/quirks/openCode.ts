// OpenCode, as of 1.19.5 (`opencode-ai`) and 2.2.5 (`@opencode/cli`).
import { asNumber, asText, at } from '../loose';
import { within, type Quirks } from './quirks';
import { anyVendor } from './vendors';

export const openCode: Quirks = {
  id: 'opencode',
  displayName: 'OpenCode',
  command: 'opencode',
  args: ['acp'],
  pattern: /\bopencode2?\b/i,
  packages: ['@opencode/cli@2.2.5'],
  builtProgram: '@opencode/cli/bin/opencode.exe',
  nodeMajor: 20,
  login: 'opencode auth login',
  loginArgs: ['auth', 'login'],
  resumeArgs: id => ['--session', id],
  listsUntitledAs: /^(New session|Untitled)\b/,
  askingMode: 'build',
  takesModeWithPromptOnly: true,
  retriesSilently: true,
  // All of its conversations are in one database, so none can be carried in or out.
  sandbox: {
    hosts: [...anyVendor.hosts, 'opencode.ai', '*.opencode.ai', 'models.dev'],
    variables: anyVendor.variables,
    settings: [
      ...within('.config/opencode', 'opencode.json', 'opencode.jsonc', 'config.json', 'AGENTS.md'),
      ...within('.config/opencode', 'agent', 'agents', 'command', 'commands', 'skills', 'plugins'),
    ],
    logins: ['.local/share/opencode/auth.json'],
  },
  silentCommandNotice:
    'OpenCode 2 runs its commands in the background and reports nothing of them. Ask it for the result, or send the task as a message.',

  makeAsk: async launch => (await import('./openCodeRules')).makeAsk(launch),

  // Version 1 lists even a session that was never prompted, and deletes one only on its command line.
  deleteSession: async (sessionId, launch) =>
    (await import('./openCodeRules')).runInPlaceOfAcp(launch, 'session', 'delete', sessionId),

  // Version 2 reports a retry. Version 1 does not.
  watch: signals => ({
    update(update) {
      const retry = at(update, '_meta', 'opencode/retry');
      const reason =
        `${asNumber(at(retry, 'error', 'status')) ?? ''} ${asText(at(retry, 'error', 'message')) ?? ''}`.trim();
      if (reason) signals.retrying(reason, asNumber(at(retry, 'attempt')));
      return false;
    },
  }),

  // Version 2 shows what its sub-agents do. Version 1 does not.
  markedSubAgent(update) {
    const field = (name: string): string | undefined => asText(at(update, '_meta', 'opencode/child-session', name));
    const id = field('id');
    return id ? { id, parentId: field('parentID'), title: field('title') } : undefined;
  },
  endedSubAgent(update) {
    const result = at(update, 'rawOutput', 'metadata');
    return at(result, 'status') === 'completed' ? asText(at(result, 'sessionID')) : undefined;
  },

  readCall({ title, input }) {
    if (title === 'subagent') return { kind: 'wait' };
    return title === 'task' && input?.subagent_type
      ? { description: 'Start a subagent. In OpenCode 1 a subagent cannot ask, so it edits and runs commands unasked.' }
      : undefined;
  },
};
