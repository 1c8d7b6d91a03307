// codex-acp, as of 2.13.0.
import path from 'node:path';
import { at } from '../loose';
import { textOfChunk, within, type Quirks } from './quirks';
import { OPENAI } from './vendors';

export const codex: Quirks = {
  id: 'codex',
  displayName: 'Codex',
  command: 'codex-acp',
  args: [],
  pattern: /\bcodex-acp\b/i,
  packages: ['@agentclientprotocol/codex-acp@2.13.0'],
  nodeMajor: 20,
  login: 'codex-acp login',
  loginArgs: ['login'],
  // Its background server would keep the session locked after the user has left.
  resumeArgs: id => ['cli', 'resume', '--no-daemon', id],
  heldElsewhere: /already has an active writer/,
  askingMode: 'read-only',
  looserModes: { 'workspace-write': 'edits', agent: 'edits', 'agent-full-access': 'everything' },
  takesModeWithPromptOnly: true,
  dropsEmptySessions: true,
  sandbox: {
    hosts: OPENAI,
    variables: /^(OPENAI|AZURE_OPENAI|CODEX)_/,
    settings: within('.codex', 'config.toml', 'AGENTS.md', 'prompts', 'rules').concat('.agents/skills'),
    logins: ['.codex/auth.json'],
    movedBy: { '.codex': 'CODEX_HOME' },
    historyFolder: env => path.join(env.CODEX_HOME ?? `${env.HOME}/.codex`, 'sessions'),
    mode: 'workspace-write',
  },

  // What it says of its own set-up while it loads has no id.
  replayedText: ({ type, text, messageId }) =>
    type === 'agentMessage' && !messageId && /^(Config w|W)arning: /.test(text) ? '' : text,

  readCall({ title }, { content }) {
    const awaited = content?.flatMap(entry => (entry.type === 'session' ? entry.sessionId : [])) ?? [];
    return title === 'wait' && awaited.length > 0 ? { kind: 'wait', awaited } : undefined;
  },

  resumesWithoutSubAgents: true,
  subAgentVariable(sessionId) {
    const [, threadId] = /:subagent:([\w-]{36})$/.exec(sessionId) ?? [];
    return threadId && `CODEX_THREAD_ID=${threadId}`;
  },

  // When its model fails it ends the turn normally. The only sign is this status, and the next message is the reason.
  watch(signals) {
    let hasFailed = false;
    return {
      update(update) {
        const status = at(update, '_meta', 'codex', 'threadStatus', 'type');
        if (status) hasFailed = status === 'systemError';
        if (status === 'systemError') signals.fails('Its model failed');
        const reason = hasFailed && textOfChunk(update, 'agent_message_chunk');
        if (reason) signals.fails(reason);
        return !!reason;
      },
    };
  },
};
