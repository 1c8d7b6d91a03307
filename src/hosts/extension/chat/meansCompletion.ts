import fs from 'node:fs';
import path from 'node:path';
import type { Completion } from '../../../state/chatMessages';
import { isFile, isFolder } from '../../../system/fs/paths';

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

function isPackageScope(checkout: string, scope: string): boolean {
  const manifest = path.join(checkout, 'package.json');
  return (
    isFolder(path.join(checkout, 'node_modules', scope)) ||
    (isFile(manifest) && fs.readFileSync(manifest, 'utf8').includes(`"${scope}/`))
  );
}

/** False for a word after `@` that a file matches only by scattered letters, or that names the project's packages. */
export function meansCompletion(checkout: string, typed: string, [first]: Completion[]): boolean {
  if (!typed.startsWith('@')) return true;
  const [scope] = /^@[\w-]+(?=\/|$)/.exec(typed) ?? [];
  return lettersOf(first?.text ?? '').includes(lettersOf(typed)) && !(scope && isPackageScope(checkout, scope));
}
