// GitHub Copilot CLI, as of 1.0.102. It takes the general path. Its hosts and its login are from its documentation.
import type { Quirks } from './quirks';

export const copilot: Quirks = {
  id: 'copilot',
  displayName: 'GitHub Copilot',
  command: 'copilot',
  args: ['--acp', '--stdio'],
  pattern: /\bcopilot\b/i,
  packages: ['@github/copilot@1.0.102'],
  nodeMajor: 22,
  login: 'copilot login',
  loginArgs: ['login'],
  sandbox: {
    hosts: ['*.githubcopilot.com', 'api.github.com'],
    variables: /^COPILOT_/,
    settings: ['.copilot/config.json'],
  },
};
