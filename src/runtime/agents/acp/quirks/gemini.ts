// Gemini CLI, as of 0.72.0.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../../system/errors';
import { writeDiskText } from '../../../checkouts/files/diskText';
import { chatsFolder, geminiPath, storedConversations, typedText } from './geminiFiles';
import { geminiTrust } from './geminiTrust';
import { textOfChunk, within, type Quirks } from './quirks';
import { GOOGLE } from './vendors';

export const gemini: Quirks = {
  id: 'gemini',
  displayName: 'Gemini CLI',
  command: 'gemini',
  args: ['--acp'],
  pattern: /\bgemini(-cli)?\b/i,
  packages: ['@google/gemini-cli@0.72.0'],
  nodeMajor: 20,
  login: 'gemini',
  resumeArgs: id => ['--resume', id],
  keyVariable: 'GEMINI_API_KEY',
  askingMode: 'default',
  looserModes: { autoEdit: 'edits', yolo: 'everything' },
  usesEditorFiles: true,
  dropsEmptySessions: true,
  blindRewrite: /^write_file/,
  bareErrorVersions: /^0\.72\./,
  imagesAsResources: true,
  sandbox: {
    hosts: GOOGLE,
    variables: /^(GEMINI_|GOOGLE_(API_KEY|CLOUD_|GEMINI_|GENAI_|VERTEX_))/,
    settings: [
      ...within('.gemini', 'settings.json', 'google_accounts.json', '.env', 'GEMINI.md'),
      ...within('.gemini', 'agents', 'commands', 'extensions', 'policies', 'skills'),
    ],
    logins: ['.gemini/oauth_creds.json'],
    movedBy: { '.': 'GEMINI_CLI_HOME' },
    historyFolder: chatsFolder,
  },

  // A key alone opens a session, but loads none until a method is chosen. Choosing one writes it into the user's
  // settings, which are put back, and would sign out a user who had chosen another.
  async unlockRestoring({ env, cwd, authenticate }) {
    const read = (file: string): string | undefined => ifExists(() => fs.readFileSync(file, 'utf8'));
    const file = geminiPath(env, 'settings.json');
    const before = read(file);
    if ([before, read(path.join(cwd, '.gemini', 'settings.json'))].some(text => text?.includes('"selectedType"')))
      return false;
    await authenticate('gemini-api-key');
    if (before === undefined) fs.rmSync(file, { force: true });
    else if (read(file) !== before) writeDiskText(file, before, false);
    return true;
  },

  storedConversations,
  trust: geminiTrust,

  // Each piece is a whole message or thought, as its model got it.
  replayedText: ({ type, text }) =>
    type === 'userMessage'
      ? typedText(text)
      : type === 'agentMessage'
        ? text.replace(/\[(Function Call|Thought): [^\]]*\]/g, '')
        : `${text}\n\n`,

  // It reports a change of mode as a message, and a retry as a thought.
  watch: signals => ({
    update(update) {
      const [, mode] = /^\[MODE_UPDATE\] (\w+)$/.exec(textOfChunk(update, 'agent_message_chunk')) ?? [];
      const [, attempt, reason] =
        /^\[Retry (\d+)\/\d+\] (.*)\. Retrying in \d+s\.\.\.\s*$/s.exec(textOfChunk(update, 'agent_thought_chunk')) ??
        [];
      if (mode) signals.modeIs(mode);
      if (reason) signals.retrying(reason, Number(attempt));
      return !!(mode ?? reason);
    },
  }),

  // A command's directory stands only in its description, ahead of the model's own words in round brackets.
  readCall({ kind, description = '' }) {
    const [, cwd, words] =
      /^\[(?:current working directory|in) (.*?)\](?: \((.*)\))?(?: \[background\])?$/s.exec(description) ?? [];
    return kind === 'command' && cwd ? { cwd, description: words } : undefined;
  },
};
