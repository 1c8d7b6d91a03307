// Gemini CLI asks whether to trust a folder only in its own terminal interface. Over ACP it says nothing.
import path from 'node:path';
import { applyEdits, modify, parse, type ParseError } from 'jsonc-parser';
import { attempt } from '../../../../system/errors';
import { canonicalPath, relativeInside, samePath } from '../../../../system/fs/paths';
import type { Environment } from '../../../../system/process/programs';
import { readDiskText, writeDiskText } from '../../../checkouts/files/diskText';
import { Refusal } from '../../../errors';
import { asObject, at } from '../loose';
import { geminiPath } from './geminiFiles';
import type { Quirks } from './quirks';

const trustFile = (env: Environment): string =>
  env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? geminiPath(env, 'trustedFolders.json');

/** Undefined for a file that cannot be read. One that is missing is empty. */
function read(file: string): { text: string; content: Record<string, unknown> } | undefined {
  const disk = attempt(() => readDiskText(file));
  if (!disk || disk.kind === 'notUtf8') return undefined;
  const text = disk.kind === 'text' ? disk.text : '';
  const errors: ParseError[] = [];
  const content = asObject(parse(text, errors, { allowEmptyContent: true }));
  return errors.length > 0 ? undefined : { text, content };
}

export const geminiTrust: Quirks['trust'] = {
  worktreeEnv: { GEMINI_CLI_TRUST_WORKSPACE: 'true' },
  files: ['GEMINI.md', '.gemini'],

  stateOf(env, folder) {
    if (env.GEMINI_RESTRICTED_MODE === 'true' || env.GEMINI_CLI_TRUST_WORKSPACE === 'false') return 'refused';
    const isOff = at(read(geminiPath(env, 'settings.json'))?.content, 'security', 'folderTrust', 'enabled') === false;
    if (isOff || env.GEMINI_CLI_TRUST_WORKSPACE === 'true') return 'trusted';
    // The rule with the longest path counts.
    const [, level] =
      Object.entries(read(trustFile(env))?.content ?? {})
        .sort(([a], [b]) => b.length - a.length)
        .find(([place, rule]) => {
          const root = canonicalPath(rule === 'TRUST_PARENT' ? path.dirname(place) : place);
          return relativeInside(root, folder) !== undefined;
        }) ?? [];
    return level === undefined ? 'undecided' : level === 'DO_NOT_TRUST' ? 'refused' : 'trusted';
  },

  grant(env, folder) {
    const file = trustFile(env);
    const { text, content } = read(file) ?? {};
    if (text === undefined) throw new Refusal('unreadable', `${file} cannot be read as JSON. Fix it, then try again.`);
    const key = Object.keys(content ?? {}).find(place => samePath(place, folder)) ?? folder;
    const edits = modify(text, [key], 'TRUST_FOLDER', { formattingOptions: { insertSpaces: true, tabSize: 2 } });
    writeDiskText(file, applyEdits(text, edits), false);
  },
};
