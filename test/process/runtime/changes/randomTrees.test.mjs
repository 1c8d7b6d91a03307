import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sandbox } from '../../../support/sandbox.mjs';
import { TrackedFolder } from '../../../support/trackedFolder.mjs';
import { gitIn, readTree } from '../../../support/trees.mjs';

const { SEED = 12, RUNS = 25 } = process.env;
const MAX_FILE_BYTES = 2000;

const name = fc.constantFrom(
  'a',
  'b.txt',
  'A',
  'x.log',
  'build',
  'nested',
  '设计 [v2]',
  '-rf',
  ':(top)*',
  'q"\\\n\t',
  ' ',
);
const filePath = fc.array(name, { minLength: 1, maxLength: 3 }).map(parts => parts.join('/'));
const line = fc.tuple(fc.constantFrom('one', 'two', '$Id$', 'é', ''), fc.constantFrom('\n', '\r\n', '\r', ''));
const content = fc.oneof(
  { weight: 5, arbitrary: fc.array(line, { maxLength: 8 }).map(lines => Buffer.from(lines.flat().join(''))) },
  { weight: 2, arbitrary: fc.uint8Array({ maxLength: 30 }).map(bytes => Buffer.from([0, ...bytes])) },
  { weight: 1, arbitrary: fc.nat(9).map(digit => Buffer.alloc(MAX_FILE_BYTES + 1, String(digit))) },
);
const rules = fc.subarray(['*.log', 'build/', '/a', '!b.txt', 'nested/*']).map(chosen => chosen.join('\n'));
/** `pick` chooses among the files that exist by then. */
const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ do: fc.constant('write'), path: filePath, content, runs: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('edit'), pick: fc.nat(), content }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constantFrom('delete', 'chmod', 'append'), pick: fc.nat() }) },
  fc.record({ do: fc.constant('rename'), pick: fc.nat(), path: filePath }),
  fc.record({ do: fc.constant('link'), path: filePath, target: fc.oneof(filePath, fc.constant('../outside')) }),
  fc.record({ do: fc.constant('ignore'), rules }),
);
const steps = maxLength => fc.array(step, { minLength: 1, maxLength, size: 'max' });

const isGit = file => path.basename(file) === '.git';

function act(root, action) {
  const files = Object.entries(readTree(root, isGit)).filter(([, kind]) => kind[0] !== 'l' || action.do === 'delete');
  const picked = files.length > 0 && path.join(root, files[(action.pick ?? 0) % files.length][0]);
  /** Clears the way, as `rm -rf` would, but for repositories. */
  const place = file => {
    const target = path.join(root, file);
    if (fs.lstatSync(path.join(root, 'nested'), { throwIfNoEntry: false })?.isDirectory() && file === 'nested') return;
    for (const { index } of file.matchAll(/\//g)) {
      const folder = path.join(root, file.slice(0, index));
      if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false) fs.unlinkSync(folder);
    }
    fs.mkdirSync(path.dirname(target), { recursive: true });
    if (fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(target);
    fs.rmSync(target, { recursive: true, all: true, force: true });
    return target;
  };
  const target = action.path && place(action.path);
  if (action.do === 'ignore') fs.writeFileSync(path.join(root, '.gitignore'), action.rules);
  else if (action.do === 'write' && target)
    fs.writeFileSync(target, action.content, { mode: action.runs ? 0o755 : 0o644 });
  else if (action.do === 'link' && target) fs.symlinkSync(action.target, target);
  else if (!picked) return;
  else if (action.do === 'edit') fs.writeFileSync(picked, action.content);
  else if (action.do === 'append') fs.appendFileSync(picked, 'appended\n');
  else if (action.do === 'delete') fs.unlinkSync(picked);
  else if (action.do === 'chmod') fs.chmodSync(picked, fs.statSync(picked).mode ^ 0o111);
  else if (target && fs.existsSync(picked) && fs.statSync(picked).isFile()) fs.renameSync(picked, target);
}

const differing = (a, b) => [...new Set([...Object.keys(a), ...Object.keys(b)])].filter(file => a[file] !== b[file]);
const isNamed = (names, file) => names.some(entry => entry === file || (entry.endsWith('/') && file.startsWith(entry)));

/** Ignored files and large ones, judged by a git of the test's own. */
function unrecordable(box, root, tree) {
  const git = gitIn(box, box.folder('judge'));
  git('init', '-q');
  box.write('judge/.gitignore', tree['.gitignore']?.replace(/^\w+ /, '') ?? '');
  return file => {
    if (tree[file]?.length > MAX_FILE_BYTES) return true;
    try {
      return !!git('check-ignore', '--no-index', `./${file}`);
    } catch {
      return false;
    }
  };
}

async function check({ start, isRepository, hasNested, turns, userSteps }) {
  const box = new Sandbox();
  try {
    box.write('outside/kept', 'not ours');
    const folder = new TrackedFolder(
      box,
      { '.gitattributes': '* text=auto eol=crlf ident\n' },
      { limits: { fileBytes: MAX_FILE_BYTES } },
    );
    const { root } = folder;
    if (hasNested) gitIn(box, box.folder('project/nested'))('init', '-q');
    for (const action of start) act(root, action);
    if (isRepository) {
      folder.git('init', '-q');
      box.write('project/tracked', 'one\n');
      folder.git('add', 'tracked');
      folder.git('commit', '-qm', 'Start');
    }
    const gitFiles = () => Object.entries(readTree(root)).filter(([file]) => /(^|\/)\.git\//.test(file));
    const [repositories, files] = [gitFiles(), () => readTree(root, isGit)];

    let [before, turnId] = [];
    for (const actions of turns) {
      before = files();
      turnId = await folder.turn(() => actions.forEach(action => act(root, action)));
    }
    const after = files();
    const turn = (await folder.turns()).find(other => other.turnId === turnId);
    expect(turn?.failure).toBeUndefined();
    const recorded = (turn ? [...turn.changes, ...turn.meanwhile] : []).flatMap(change =>
      [change.path, change.oldPath ?? []].flat(),
    );
    // Nobody else writes, so only what is ignored, or came from there, may be set apart.
    expect(turn?.meanwhile.filter(({ reason }) => reason !== 'ignoredFile' && reason !== 'movedIn') ?? []).toEqual([]);
    const excuses = [before, after].flatMap(tree => {
      const isExcused = unrecordable(box, root, tree);
      return differing(before, after).filter(file => !recorded.includes(file) && isExcused(file));
    });
    expect(recorded.toSorted()).toEqual(
      differing(before, after)
        .filter(file => !excuses.includes(file))
        .sort(),
    );

    for (const action of userSteps) act(root, action);
    const edited = files();
    const usersFiles = differing(after, edited);
    let outcome = await folder.undo({ turnIds: [turnId], all: true });
    const isForced = outcome.obstacles.length > 0;
    if (isForced) {
      expect(files()).toEqual(edited);
      expect(usersFiles.length + excuses.length).toBeGreaterThan(0);
      outcome = await folder.undo({ turnIds: [turnId], force: true });
    }
    const undone = files();
    if (outcome.obstacles.length > 0) expect(undone).toEqual(edited);
    else if (recorded.length > 0) {
      const renamed = [...turn.changes, ...turn.meanwhile]
        .filter(change => usersFiles.includes(change.path))
        .map(change => change.oldPath);
      const untouched = recorded.filter(file => !usersFiles.includes(file) && !renamed.includes(file));
      expect(untouched.filter(file => undone[file] !== before[file])).toEqual([]);
      expect(differing(edited, undone).filter(file => !recorded.includes(file))).toEqual([]);
      if (!isForced) {
        const mark = tree => Object.values(tree).join().split('appended').length;
        if (mark(before) === 1 && mark(after) === 1) expect(mark(undone)).toBe(mark(edited));
      }
      expect(await folder.redo()).toMatchObject({ obstacles: [] });
      expect(files()).toEqual(edited);
    }
    // What lies deep in an ignored folder is beyond a snapshot's sight.
    const unnamed = excuses.filter(file => !file.includes('/') && !isNamed(turn?.unrecorded ?? [], file));
    expect(unnamed.filter(file => before[file]?.replace(/^\w+/, '') !== after[file]?.replace(/^\w+/, ''))).toEqual([]);
    expect(gitFiles()).toEqual(repositories);
    expect(readTree(path.join(box.root, 'outside'))).toEqual({ kept: 'file not ours' });
  } finally {
    await box.dispose();
  }
}

test('undo and redo give exact bytes back, and touch nothing else', { timeout: Number(RUNS) * 4000 }, () =>
  fc.assert(
    fc.asyncProperty(
      fc.record({
        start: steps(14),
        isRepository: fc.boolean(),
        hasNested: fc.boolean(),
        turns: fc.array(steps(6), { minLength: 1, maxLength: 2 }),
        userSteps: fc.oneof(fc.constant([]), steps(3)),
      }),
      check,
    ),
    { seed: Number(SEED), numRuns: Number(RUNS), endOnFailure: true },
  ),
);
