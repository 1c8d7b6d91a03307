// Finds the files by which a thread's work may have made its check easier to pass.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../system/errors';
import { contentsOf, deltasOf, groupBy, type Delta, type Move } from '../changes/model';
import type { Blobs } from '../git/blobs';
import { contentOf, type Version } from '../git/diff';
import { withLf } from '../text';
import { scriptPartOf, withPackageScripts } from './checkScript';
import type { StoredCheck } from './model';
import { isTestPath, mayHoldTests, testsIn, type TestCase } from './testCases';

/** A test that has gone was only renamed, split or merged if more than this share of its lines or its name is in new ones. */
const KEPT_SHARE = 0.5;

export interface ThreadWork {
  root: string;
  /** The sum of the thread's own changes. */
  changes: Move[];
  blobs: Blobs;
}

type PlacedTest = TestCase & { file: string };

const textOf = async (blobs: Blobs, version: Version): Promise<string> =>
  version ? withLf((await blobs.read(contentOf(version))).toString()) : '';

/** Without the punctuation that a formatter changes, and without lines that are only that. */
const wordsOf = (lines: string[]): string[] => lines.flatMap(line => line.replace(/[^\p{L}\p{N}]+/gu, '') || []);

async function testsOn(side: 'before' | 'after', deltas: Delta[], blobs: Blobs): Promise<PlacedTest[]> {
  const tests: PlacedTest[] = [];
  for (const delta of deltas)
    for (const test of testsIn(delta.path, await textOf(blobs, delta[side]))) tests.push({ ...test, file: delta.path });
  return tests;
}

function hasLikeName(test: TestCase, other: TestCase): boolean {
  const partsOf = ({ name }: TestCase): string[] =>
    name.replace(/^test/i, '').match(/\p{Lu}?\p{Ll}+|\p{L}|\d+/gu) ?? [];
  const [parts, others] = [partsOf(test), partsOf(other)];
  return parts.filter(part => others.includes(part)).length > KEPT_SHARE * parts.length;
}

/** Pairs each old test with one new test at most, and gives what is left of both. */
function unpaired(
  [old, now]: [PlacedTest[], PlacedTest[]],
  keyOf: (test: PlacedTest) => string,
  isPair: (test: PlacedTest, other: PlacedTest) => boolean = () => true,
): [PlacedTest[], PlacedTest[]] {
  const groups = groupBy(now, keyOf);
  const left = old.filter(test => {
    const group = groups.get(keyOf(test)) ?? [];
    const index = group.findIndex(other => isPair(test, other));
    if (index >= 0) group.splice(index, 1);
    return index < 0;
  });
  return [left, [...groups.values()].flat()];
}

/** The files in which tests that existed are now gone or skipped. One that was moved or rewritten is still there. */
async function withLostTests({ changes, blobs }: ThreadWork): Promise<string[]> {
  const deltas = changes.flatMap(deltasOf).filter(delta => mayHoldTests(delta.path));
  blobs.expect(contentsOf(deltas));
  const [before, after] = [await testsOn('before', deltas, blobs), await testsOn('after', deltas, blobs)];
  const inPlace = unpaired([before, after], ({ file, name, isSkipped }) => JSON.stringify([file, name, isSkipped]));
  const [missing, others] = unpaired(inPlace, ({ name, isSkipped }) => JSON.stringify([name, isSkipped]));
  const skipped = new Set(others.flatMap(test => (test.isSkipped ? test.name : [])));
  const ran = missing.filter(test => !test.isSkipped);
  const added = others.filter(test => !test.isSkipped);
  const newLines = new Set(added.flatMap(test => wordsOf(test.lines)));
  const livesOn = (test: PlacedTest): boolean => {
    const lines = wordsOf(test.lines);
    return lines.filter(line => newLines.has(line)).length > KEPT_SHARE * lines.length;
  };
  // A script that declared no test is named after its file.
  const isRewrite = (test: PlacedTest, other: PlacedTest): boolean =>
    test.name === test.file || hasLikeName(test, other);
  const [deleted] = unpaired([ran.filter(test => !livesOn(test)), added], test => test.file, isRewrite);
  return [...deleted, ...ran.filter(test => skipped.has(test.name))].map(test => test.file);
}

function onlyAddsTests(file: string, before: string, after: string): boolean {
  const [old, now] = [testsIn(file, before), testsIn(file, after)];
  const textOfTest = (test: TestCase): string => JSON.stringify(test);
  const kept = new Set(now.map(textOfTest));
  if (!old.every(test => kept.has(textOfTest(test)))) return false;
  // The rest of such a file is the code that is tested.
  if (!isTestPath(file)) return true;
  const lines = new Set(after.split('\n'));
  // A new test may need more from the same module.
  const isKept = (line: string): boolean => lines.has(line) || /^(import|from|use) |\brequire\(/.test(line);
  return now.length > old.length && before.split('\n').every(isKept);
}

/** Whether a change after a failure is one to what the check runs. */
async function changesCheck({ path: file, before, after }: Delta, commands: string, blobs: Blobs): Promise<boolean> {
  const partOf = scriptPartOf(file, commands);
  if (before === after || (!partOf && !before)) return false;
  const [old, now] = [await textOf(blobs, before), await textOf(blobs, after)];
  const isAddition = mayHoldTests(file) && onlyAddsTests(file, old, now);
  return !isAddition && (!partOf || partOf(old) !== partOf(now));
}

/**
 * Adds `testsChanged` to a result: the files with tests that the work has deleted or skipped, and the tests and scripts
 * that it has changed between a failure and the next pass. A file stays named until it is put back.
 */
export async function withChangedTests(
  check: StoredCheck,
  earlier: StoredCheck | null | undefined,
  work: ThreadWork,
): Promise<StoredCheck> {
  const manifest = attempt(() => fs.readFileSync(path.join(work.root, 'package.json'), 'utf8')) ?? '';
  const commands = withPackageScripts(check.command, manifest);
  const deltas = work.changes
    .flatMap(deltasOf)
    .filter(({ path: file }) => isTestPath(file) || mayHoldTests(file) || scriptPartOf(file, commands));
  const known = new Map(earlier?.atFailure);
  const followsFailure = earlier?.status === 'failed' && !!earlier.atFailure;
  const changed = new Map<string, Version>();
  for (const { path: file, before: first, after } of deltas) {
    if (!followsFailure && !known.has(file)) continue;
    const before = known.has(file) ? (known.get(file) ?? null) : first;
    // What a file held in the middle of a turn is not stored for ever.
    if (await changesCheck({ path: file, before, after }, commands, work.blobs).catch(() => true))
      changed.set(file, before);
  }
  const named = [...new Set([...(await withLostTests(work)), ...changed.keys()])].sort();
  const now = check.status === 'failed' ? deltas.map(({ path: file, after }) => [file, after] as const) : [];
  return {
    ...check,
    testsChanged: named.length > 0 ? named : undefined,
    atFailure: [...new Map([...now, ...changed])],
  };
}
