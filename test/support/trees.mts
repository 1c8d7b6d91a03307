import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type { Sandbox } from './sandbox.mjs';

export const gitIn =
  (box: Sandbox, cwd: string) =>
  (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd,
      env: box.env,
      encoding: 'utf8',
      stdio: 'pipe',
    });

/** Every file and link under a folder, by path, as its kind and exact bytes. */
export function readTree(
  root: string,
  skip: (name: string) => boolean = () => false,
  folder = '',
): Record<string, string> {
  return Object.fromEntries(
    fs.readdirSync(path.join(root, folder), { withFileTypes: true }).flatMap(entry => {
      const name = path.posix.join(folder, entry.name);
      const file = path.join(root, name);
      if (skip(name)) return [];
      if (entry.isDirectory()) return Object.entries(readTree(root, skip, name));
      if (entry.isSymbolicLink()) return [[name, `link ${fs.readlinkSync(file)}`]];
      return [[name, `${fs.statSync(file).mode & 0o100 ? 'program' : 'file'} ${fs.readFileSync(file, 'latin1')}`]];
    }),
  );
}

/** Lines "1" to "count", with some replaced. */
export const numbered = (count: number, replaced: Record<number, string> = {}) =>
  Array.from({ length: count }, (_, index) => `${replaced[index + 1] ?? index + 1}\n`).join('');
