// Every write puts a word on a line of its own, so the right result of an undo can be worked out from the words alone.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Sandbox } from '../../../support/sandbox.mjs';
import { tick, TrackedFolder } from '../../../support/trackedFolder.mjs';
import { numbered, readTree } from '../../../support/trees.mjs';

const { SEED = 20, RUNS = 12 } = process.env;
const MAX_STEPS = 7;
const SHARED = ['a.txt', 'src/b.txt'];

const step = fc.record({
  who: fc.constantFrom(
    ...['agentTool', 'agentToolSeenLate', 'agentCommand', 'agentCommandAfterAsking'],
    ...['userWhileAsked', 'userInTerminal', 'userSavesDuringCommand', 'watcher'],
    ...['userPulls', 'agentPulls', 'otherThreadsTool', 'otherThreadsCommand'],
  ),
  does: fc.constantFrom('edit', 'edit', 'add', 'delete'),
  file: fc.constantFrom(...SHARED),
});

const lineOf = index => 3 * index + 2;
const startingFiles = () => ({
  ...Object.fromEntries(SHARED.map(file => [file, numbered(3 * MAX_STEPS + 3)])),
  ...Object.fromEntries(Array.from({ length: MAX_STEPS }, (_, index) => [`old${index}/file`, `old ${index}\n`])),
});

/** The file that a step writes, and its text afterwards given its text before. */
function effectOf({ who, does, file }, index) {
  const word = `${who} ${index}`;
  if (does === 'add') return { file: `new${index}/file`, write: () => `${word}\n`.repeat(index + 1) };
  if (does === 'delete' && who !== 'userSavesDuringCommand')
    return { file: `old${index}/file`, write: () => undefined };
  return { file, write: text => text.replace(new RegExp(`^${lineOf(index)}$`, 'm'), word) };
}

const isAgents = ({ who }) => who.startsWith('agent') && who !== 'agentPulls';

function filesAfter(steps, counts = () => true) {
  const files = startingFiles();
  for (const [index, one] of steps.entries()) {
    const { file, write } = effectOf(one, index);
    if (counts(one)) files[file] = write(files[file]);
  }
  return Object.fromEntries(Object.entries(files).flatMap(([file, text]) => (text ? [[file, `file ${text}`]] : [])));
}

async function check(steps) {
  const box = new Sandbox();
  try {
    const folder = new TrackedFolder(box, startingFiles(), { limits: { checkpointAfterMs: 0 } }).commitAll();
    const { root, tracker, git } = folder;
    const textOf = file => (folder.has(file) ? folder.read(file) : undefined);
    const put = (file, text) => (text ? box.write(path.join(root, file), text) : fs.rmSync(path.join(root, file)));
    const files = () => readTree(root, name => name === '.git');
    for (const [name, value] of [
      ['name', 'Test'],
      ['email', 'test@example.invalid'],
    ])
      git('config', `user.${name}`, value);

    // A colleague's commits wait on a branch.
    const upstream = new Map();
    git('switch', '-qc', 'theirs');
    for (const [index, one] of steps.entries()) {
      if (!one.who.endsWith('Pulls')) continue;
      const { file, write } = effectOf(one, index);
      put(file, write(textOf(file)));
      upstream.set(index, folder.sh(`git add -A; git commit -qm ${index}; git rev-parse HEAD`).trim());
    }
    git('switch', '-q', '-');

    // A model takes a while between calls, and a command takes a while to start.
    const pause = () =>
      tick()
        .then(() => tracker.apply('', [], { isUnsaved: async () => false }))
        .then(tick);
    const turn = await folder.begin('thread_a', { earlyMs: 10 });
    const other = await folder.begin('thread_b', { earlyMs: 10 });
    for (const [index, one] of steps.entries()) {
      const { file, write } = effectOf(one, index);
      const edit = { path: file, oldText: textOf(file), newText: write(textOf(file)) };
      const work = () => put(file, edit.newText);
      const slowly = action => () => pause().then(action);
      const pull = () => git('merge', '-q', '--ff-only', '--autostash', upstream.get(index));
      await pause();
      await {
        agentTool: () => turn.call(work, [file], [edit]),
        agentToolSeenLate: () => (work(), turn.call(() => {}, [file], [edit])),
        agentCommand: () => turn.call(slowly(work)),
        agentCommandAfterAsking: () => turn.ask(() => {}, work),
        userWhileAsked: () => turn.ask(work),
        userInTerminal: work,
        watcher: work,
        userSavesDuringCommand: () => turn.call(slowly(() => (work(), tracker.noteSaved(path.join(root, file))))),
        userPulls: () => turn.ask(pull),
        agentPulls: () => turn.call(slowly(pull)),
        otherThreadsTool: () => turn.call(slowly(() => other.call(work, [file], [edit]))),
        otherThreadsCommand: () => other.call(slowly(work)),
      }[one.who]();
    }
    await other.end();
    await turn.end();
    const ended = filesAfter(steps);
    expect(files()).toEqual(ended);

    const touchedBy = counts =>
      [...new Set(steps.flatMap((one, index) => (counts(one) ? effectOf(one, index).file : [])))].sort();
    const pathsOf = changes =>
      [...new Set(changes.flatMap(change => [change.oldPath ?? [], change.path].flat()))].sort();
    const listed = async () => (await folder.turns()).find(({ state }) => state === 'applied')?.changes ?? [];
    expect(pathsOf(await listed())).toEqual(touchedBy(isAgents));
    expect(pathsOf((await folder.turns())[0].meanwhile)).toEqual(touchedBy(one => !isAgents(one)));

    const turnIds = [turn.turnId];
    const { obstacles, written } = await folder.undo({ turnIds });
    expect(obstacles).toEqual([]);
    expect(files()).toEqual(filesAfter(steps, one => !isAgents(one)));
    expect(await listed()).toEqual([]);

    expect(await folder.undo({ turnIds, all: true })).toMatchObject({ obstacles: [] });
    expect(files()).toEqual(filesAfter([]));
    for (const wasWritten of [steps.some(one => !isAgents(one)), written.length > 0])
      if (wasWritten) expect(await folder.redo()).toMatchObject({ obstacles: [] });
    expect(files()).toEqual(ended);
    expect(pathsOf(await listed())).toEqual(touchedBy(isAgents));
    expect(folder.log).toEqual([]);
  } finally {
    await box.dispose();
  }
}

test("undo takes back the agent's writes alone, whoever else writes meanwhile", { timeout: RUNS * 15_000 }, () =>
  fc.assert(fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: MAX_STEPS, size: 'max' }), check), {
    seed: Number(SEED),
    numRuns: Number(RUNS),
    endOnFailure: true,
  }),
);
