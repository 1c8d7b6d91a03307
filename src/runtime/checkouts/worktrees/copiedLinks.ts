// Included files can lead back to the folder, so that a worktree's check would test the folder's code.
import fs from 'node:fs';
import path from 'node:path';
import { canonicalPath, isFolder, relativeInside, withPathMoved } from '../../../system/fs/paths';
import { statWithin } from '../../git/paths';
import { nameSome } from '../../text';

/** Python's editable installs. */
const EDITABLE = /\.(pth|egg-link)$|(^|\/)_+editable_[^/]*\.py$/;
const SCRIPT_OF_VENV = /^(.*)\/(bin|Scripts)\/[^/]+$/;
const MAX_SCRIPT_BYTES = 1024 * 1024;

/** Python doubles Windows' backslashes. */
const quoted = (folder: string): string => folder.replaceAll('\\', '\\\\');

/** Makes a copied virtual environment name the worktree. Gives a notice for what still leads to the folder. */
export function repointCopies(top: string, place: string, files: string[]): string[] {
  const venvs = new Set(files.filter(file => file.endsWith('/pyvenv.cfg')).map(file => path.posix.dirname(file)));
  const left: string[] = [];
  for (const file of files) {
    const [copy, stat] = [path.join(place, file), statWithin(place, file)];
    const mayNameFolder = EDITABLE.test(file) || venvs.has(SCRIPT_OF_VENV.exec(file)?.[1] ?? '');
    if (stat?.isSymbolicLink()) {
      const target = canonicalPath(copy);
      const isFolders = relativeInside(top, target) !== undefined && relativeInside(place, target) === undefined;
      if (isFolders && isFolder(target)) left.push(file);
    } else if (mayNameFolder && stat && stat.size < MAX_SCRIPT_BYTES) {
      const text = fs.readFileSync(copy, 'utf8');
      const spell = text.includes(top) ? String : quoted;
      const moved = withPathMoved(text, spell(top), spell(place));
      if (moved === text) continue;
      // A launcher on Windows is a program, and a read-only file is left as it is.
      if (/[\0\uFFFD]/.test(text) || !(stat.mode & 0o200)) left.push(file);
      else fs.writeFileSync(copy, moved);
    }
  }
  const advice = 'Leave them out of .worktreeinclude, and have the set-up command make them.';
  return left.length > 0
    ? [
        `These included files lead back to the folder, so a check may test its code and not the worktree's: ${nameSome(left)}. ${advice}`,
      ]
    : [];
}
