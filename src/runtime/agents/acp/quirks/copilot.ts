// GitHub Copilot CLI, from its documentation. It is untested, and takes the general path.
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
