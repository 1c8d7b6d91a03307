// A repository, its remote and a colleague's clone. Every edit adds a mark of its own, such as T7 for a thread's, U8 for
// the user's or C9 for the colleague's, so that what is where can be told as sets of marks.
import fs from 'node:fs';
import path from 'node:path';
import { setUpWorkspace } from '../../src/system/fs/workspace';
import { numbered } from '../support/trees.mjs';
import { makeRepository, workingTree } from '../support/worktreeProject.mjs';

const SOURCES = ['src/a', 'src/b', 'src/c', 'src/d', 'src/e'];
const LINES = [1, 9, 17];
export const marksIn = text => new Set(text.match(/\b[TUC]\d+\b/g));
export const minus = (set, ...others) => [...set].filter(one => !others.some(other => new Set(other).has(one))).sort();

/** Each file in `calls/` begins with the name that `api` has. */
const CHECK = `test ! -e broken; for f in calls/*; do grep -q "^$(cat api) " "$f"; done`;
export const MEND = `rm -f broken; sed -i "s/^[^ ]* /$(cat api) /" calls/*`;

/** Mulberry32. */
function randomFrom(seed) {
  let state = seed * 7919;
  const next = () => {
    let t = (state = (state + 0x6d2b79f5) | 0);
    t = Math.imul(t ^ (t >>> 15), t | 1);
    t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
  const pick = list => list[Math.floor(next() * list.length)];
  return {
    chance: share => next() < share,
    pick,
    below: limit => Math.floor(next() * limit),
    weighted: weights => pick(Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name))),
  };
}

export const attempt = action => {
  try {
    return action() ?? true;
  } catch {
    return undefined;
  }
};

export class World {
  /** What has happened, for the report of a failure. */
  story = [];
  threads = [];
  #count = 0;

  constructor(box, seed, seen) {
    Object.assign(this, { box, seen, random: randomFrom(seed) });
    box.useFakeAgent();
    box.write('home/.gitconfig', '[gc]\nauto = 0\n');
    this.gate = name =>
      `if mv '${box.root}/armed-${name}' '${box.root}/reached' 2>/dev/null; then ` +
      `for i in $(seq 3000); do [ -e '${box.root}/reached' ] || break; sleep 0.01; done; fi`;
    const files = Object.fromEntries(SOURCES.map(name => [name, numbered(20).replace(/\d+/g, `${name} $&`)]));
    const rules = {
      '.gitignore': '.env\n.craft\n',
      '.worktreeinclude': '.env\n',
      '.gitattributes': 'src/a filter=slow\n',
    };
    this.folder = makeRepository(box, { ...files, ...rules, api: 'first\n', 'calls/main': 'first call\n' });
    const { folder } = this;
    setUpWorkspace(folder.root);
    folder.write({ '.env': 'SECRET\n' });
    folder.git('branch', 'side');
    box.write('project/.git/hooks/pre-commit', `#!/bin/sh\n${this.gate('hook')}\n`, { mode: 0o755 });
    if (this.random.chance(0.4)) folder.git('config', 'filter.slow.smudge', `${this.gate('filter')}; cat`);
    if (this.random.chance(0.2)) folder.git('config', 'merge.ff', 'no');
    folder.git('clone', '-q', '--bare', '.', '../remote.git');
    folder.git('remote', 'add', 'origin', '../remote.git');
    folder.git('push', '-q', '-u', 'origin', 'main');
    folder.git('clone', '-q', '../remote.git', '../colleague');
    this.remote = workingTree(box, path.join(box.root, 'remote.git'));
    this.colleague = workingTree(box, path.join(box.root, 'colleague'));
  }

  async configure() {
    await this.cli('check', `${this.gate('check')}; test -e .env; ${CHECK}`);
    if (this.random.chance(0.5)) await this.cli('setup', 'cp .env made-by-setup');
  }

  async cli(...args) {
    const result = await this.box.cli(args, { cwd: this.folder.root, timeout: 60_000 });
    this.story.push(`$ ${args.join(' ')} → ${result.code}\n${args[0] === 'diff' ? '' : result.stdout}${result.stderr}`);
    return result;
  }

  note(event) {
    this.story.push(`# ${event}`);
    this.seen.add(event.split(':')[0]);
  }

  mark = author => `${author}${++this.#count}`;

  /** A shell script that adds the mark to a line, or in a new file. */
  editScript(mark) {
    const { pick, chance } = this.random;
    return chance(0.2)
      ? `echo ${mark} > src/new${this.#count}`
      : `sed -i '${pick(LINES)}s/$/ ${mark}/' ${pick(SOURCES)}`;
  }

  /** With no revision, those of the files on disk. */
  marks({ git }, ...revision) {
    const where = revision.length > 0 ? revision : ['--untracked'];
    try {
      return marksIn(git('grep', '-h', '-E', '-e', '[TUC][0-9]', ...where, '--'));
    } catch (error) {
      if (error.status === 1) return new Set();
      throw error;
    }
  }

  passes(revision) {
    const { git } = this.folder;
    const name = git('show', `${revision}:api`).trim();
    const calls = git('grep', '-h', '', revision, '--', 'calls').trim().split('\n');
    return !git('ls-tree', revision, 'broken') && calls.every(call => call.startsWith(`${name} `));
  }

  /** Resolves each conflict as a careful person would, by keeping the marks of both sides. */
  resolve(tree) {
    for (const file of tree.git('diff', '--name-only', '--diff-filter=U').split('\n').filter(Boolean)) {
      const [ours = [], theirs = []] = [2, 3].map(side =>
        attempt(() => tree.git('show', `:${side}:${file}`).split('\n')),
      );
      const lines = (ours.length > 0 ? ours : theirs).map((line, index) =>
        [line, ...minus(marksIn(theirs[index] ?? ''), marksIn(line))].join(' '),
      );
      tree.write({ [file]: lines.join('\n') });
      tree.git('add', file);
    }
  }

  isRebasing = tree =>
    fs.existsSync(tree.git('rev-parse', '--path-format=absolute', '--git-path', 'rebase-merge').trim());
}
