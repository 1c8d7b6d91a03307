// Which files, and which parts of them, decide what a check's command runs.
import path from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../../system/errors';

const RUNNER_SETTINGS =
  /^((vitest|jest|playwright|cypress|karma|ava)\.(config|conf|workspace)\.\w+|\.mocharc\.\w+|\.rspec|pytest\.ini|conftest\.py|tox\.ini|noxfile\.py|phpunit\.xml(\.dist)?)$/;
const TASK_FILES: [name: RegExp, program: RegExp][] = [
  [/^(GNUm|M|m)akefile$/, /\bmake\b/],
  [/^\.?[Jj]ustfile$/, /\bjust\b/],
  [/^Rakefile$/, /\brake\b/],
];
const PYTEST_SECTION = /^\[tool[.:]pytest.*(\n(?!\[).*)*/gm;
/** A file that is run itself, or by an interpreter. One that a linter is given is no script. */
const SCRIPT =
  /(?:^|[;&|(\n])\s*(?:\w+=\S*\s+)*(?:(?:npx|\w+ run|\w+ exec)\s+)?(?:(?:(?:ba|z)?sh|node|tsx|python[\d.]*|ruby|perl|php|pwsh)\s+(?:-(?!-check)\S+\s+)*)?['"]?([\w./\\-]+)/g;

const manifest = z.looseObject({ scripts: z.optional(z.record(z.string(), z.string())) });

/** The command, and the scripts of a `package.json` that it leads to. */
export function withPackageScripts(command: string, manifestText: string): string {
  const scripts = new Map(Object.entries(manifest.safeParse(parseJson(manifestText)).data?.scripts ?? {}));
  const lines = new Set([command]);
  for (const line of lines) {
    if (!/\b(p?npm|yarn|bun|turbo|run-[sp])\b/.test(line)) continue;
    const names = line.split(/[\s;&|'"]+/).flatMap(word => [`pre${word}`, word, `post${word}`]);
    for (const script of names.flatMap(name => scripts.get(name) ?? [])) lines.add(script);
  }
  return [...lines].join('\n');
}

/** Gives the function that picks the part which matters from the file's text, or undefined if none does. */
export function scriptPartOf(file: string, commands: string): ((text: string) => string) | undefined {
  const name = path.posix.basename(file);
  if (name === 'package.json')
    return text => {
      const { jest, mocha, ava } = manifest.safeParse(parseJson(text)).data ?? {};
      return JSON.stringify([withPackageScripts(commands, text), jest, mocha, ava]);
    };
  if (name === 'pyproject.toml' || name === 'setup.cfg')
    return text => (text.match(PYTEST_SECTION) ?? []).join().trim();
  const scripts = [...commands.matchAll(SCRIPT)].map(([, word = '']) =>
    path.posix.normalize(word.replaceAll('\\', '/')),
  );
  const isScript =
    RUNNER_SETTINGS.test(name) ||
    TASK_FILES.some(([taskFile, program]) => taskFile.test(name) && program.test(commands)) ||
    scripts.includes(file);
  return isScript ? text => text : undefined;
}
