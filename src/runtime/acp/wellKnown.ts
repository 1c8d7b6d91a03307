import type { Environment } from '../../system/programs';

export interface WellKnownAgent {
  id: string;
  displayName: string;
  command: string;
  args: string[];
  /** Recognises it by its command line or by the name that it reports. */
  pattern: RegExp;
  install: string;
  login: string;
  /** The mode in which it asks before it edits or runs anything. */
  askingMode?: string;
  env?: Environment;
  usesEditorFiles?: boolean;
  /** For an agent whose read tool bypasses the editor: the ids of calls that replace a whole file with the model's text. */
  blindRewrite?: RegExp;
  /**
   * For an agent that turns an error reply into "[object Object]": the versions that are known to read a bare string instead.
   * Its other versions are told that a missing file is empty, or they could create none.
   */
  bareErrorVersions?: RegExp;
}

const npm = (name: string): string => `npm install -g ${name}`;

export const wellKnownAgents: WellKnownAgent[] = [
  {
    id: 'gemini',
    displayName: 'Gemini CLI',
    command: 'gemini',
    args: ['--acp'],
    pattern: /\bgemini(-cli)?\b/i,
    install: npm('@google/gemini-cli'),
    login: 'gemini',
    blindRewrite: /^write_file/,
    bareErrorVersions: /^0\.72\./,
    askingMode: 'default',
    usesEditorFiles: true,
  },
  {
    id: 'codex',
    displayName: 'Codex',
    command: 'codex-acp',
    args: [],
    pattern: /\bcodex-acp\b/i,
    install: npm('@agentclientprotocol/codex-acp @openai/codex'),
    login: 'codex login',
    askingMode: 'read-only',
  },
  {
    id: 'claude',
    displayName: 'Claude',
    command: 'claude-agent-acp',
    args: [],
    pattern: /\bclaude-(agent|code)-acp\b/i,
    install: npm('@agentclientprotocol/claude-agent-acp'),
    login: 'claude /login',
    askingMode: 'default',
  },
  {
    id: 'opencode',
    displayName: 'OpenCode',
    command: 'opencode',
    args: ['acp'],
    pattern: /\bopencode\b/i,
    install: npm('opencode-ai'),
    login: 'opencode auth login',
    askingMode: 'build',
    env: { OPENCODE_PERMISSION: '{"edit":"ask","bash":"ask"}' },
  },
  {
    id: 'qwen',
    displayName: 'Qwen Code',
    command: 'qwen',
    args: ['--acp'],
    pattern: /\bqwen(-code)?\b/i,
    install: npm('@qwen-code/qwen-code'),
    login: 'qwen',
    askingMode: 'default',
    usesEditorFiles: true,
  },
  {
    id: 'copilot',
    displayName: 'GitHub Copilot',
    command: 'copilot',
    args: ['--acp', '--stdio'],
    pattern: /\bcopilot\b/i,
    install: npm('@github/copilot'),
    login: 'copilot',
  },
];

/** The earliest mention wins, so that a model's name among the arguments does not pass for the agent. */
export function recognize(text: string): WellKnownAgent | undefined {
  const mentions = wellKnownAgents
    .map(agent => ({ agent, at: text.search(agent.pattern) }))
    .filter(({ at }) => at >= 0);
  return mentions.sort((a, b) => a.at - b.at)[0]?.agent;
}
