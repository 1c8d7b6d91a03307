// Puts one thread's lines into the user's index, or takes them out.
import { errorMessage } from '../../../system/errors';
import type { Git } from '../../../system/process/git';
import { Refusal } from '../../errors';
import { contentsOf, deltasOf, groupBy } from '../model';
import { contentOf, modeOf, MODES, versionOf, type Version } from '../../git/diff';
import type { Delta, Move, Obstacle, Outcome } from '../model';
import { Blobs, writeBlobs } from '../../git/blobs';
import { openRepository } from '../../git/repository';
import type { Merged, Merger } from './merge';
import type { RestoreContext } from './operations';
import { inSteps } from './progress';
import { conversionsOf, ignoredAmong, nestedTest, readIndex, type Conversion } from '../../git/userIndex';

const BATCH_BYTES = 32 * 1024 * 1024;

type Context = Pick<RestoreContext, 'merger' | 'choices'>;

export interface StagePlan extends Omit<Outcome, 'written'> {
  prefix: string;
  /** What each file is to be in the index, with its content in the merger. */
  entries: Map<string, Version>;
}

/** As git tells text from the rest when it converts line endings by itself. */
const isText = (bytes: Buffer): boolean => !bytes.includes(0) && !/\r(?!\n)/.test(bytes.toString('latin1'));

/** `git` runs in the checkout, as the user. */
export async function planStage({ merger, choices }: Context, git: Git, moves: Move[]): Promise<StagePlan> {
  const chains = groupBy(
    moves.flatMap(deltasOf).filter(({ before, after }) => before !== after),
    delta => delta.path,
  );
  const files = [...chains.keys()];
  const { prefix } = await openRepository(git);
  const [index, conversions, ignored, fileMode] = await Promise.all([
    readIndex(git),
    conversionsOf(git, files),
    ignoredAmong(git, files, 'noIndex'),
    git.tryRun(['config', '--type=bool', 'core.fileMode']),
  ]);
  const plan = {
    prefix,
    entries: new Map<string, Version>(),
    obstacles: [] as Obstacle[],
    left: [] as string[],
    withheld: [] as string[],
  };
  const { blobs } = merger;
  // Most often only the last version is needed, to be written.
  blobs.expect(
    [...chains.values()].flatMap(chain => (chain.length > 1 ? contentsOf(chain) : contentsOf(chain).slice(-1))),
  );
  const users = new Blobs(git).expect(
    files.flatMap(file => (index.has(file) ? contentOf(index.get(file)?.version ?? '') : [])),
  );
  const isNested = nestedTest(git.cwd);

  await inSteps([...chains], choices, [0, 0.8], async ([path, deltas]) => {
    const entry = index.get(path);
    if (isNested(path)) return plan.left.push(path);
    if (entry ? entry.isHidden : ignored.has(path)) return plan.withheld.push(path);
    if (entry?.isUnmerged) return plan.obstacles.push({ path, reason: 'inTheWay' });
    const isKnown = !!entry && contentsOf(deltas).includes(contentOf(entry.version));
    if (!isKnown || conversions.get(path) !== 'none') blobs.expect(contentsOf(deltas));
    const staged = !entry
      ? null
      : isKnown
        ? entry.version
        : versionOf(modeOf(entry.version), await blobs.add(await users.read(contentOf(entry.version))));

    const cleaned = async (version: Version): Promise<Version> => {
      if (!version || modeOf(version) === MODES.link) return version;
      const mode =
        fileMode !== 'false' ? modeOf(version) : staged && modeOf(staged) !== MODES.link ? modeOf(staged) : MODES.file;
      return versionOf(
        mode,
        await clean({ git, blobs, users, path, staged }, contentOf(version), conversions.get(path)),
      );
    };
    const steps: Delta[] = [];
    for (const { before, after } of deltas)
      steps.push({ path, before: await cleaned(before), after: await cleaned(after) });
    const { isClean, version } = await replay(merger, staged, steps);
    if (!isClean && !choices.force) return plan.obstacles.push({ path, reason: 'clash' });
    const next = isClean ? version : (steps.at(-1)?.after ?? null);
    return next !== staged && plan.entries.set(path, next);
  });
  return plan;
}

/** The index holds files as the user's filters and line-ending rules leave them. */
async function clean(
  { git, blobs, users, path, staged }: { git: Git; blobs: Blobs; users: Blobs; path: string; staged: Version },
  id: string,
  conversion: Conversion = 'none',
): Promise<string> {
  if (conversion === 'none') return id;
  const input = await blobs.read(id);
  if (conversion === 'filter')
    return blobs.add(await users.read(await git.text(['hash-object', '-w', `--path=${path}`, '--stdin'], { input })));
  if (!input.includes('\r\n')) return id;
  if (conversion === 'auto' && (!isText(input) || (staged && (await blobs.read(contentOf(staged))).includes('\r\n'))))
    return id;
  return blobs.add(Buffer.from(input.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'));
}

/** Steps that the index already holds, because they were staged or committed earlier, are passed over. */
async function replay(merger: Merger, staged: Version, steps: Delta[]): Promise<Merged> {
  let start = steps.findLastIndex(step => step.before === staged);
  if (start < 0 || steps.at(-1)?.after === staged) {
    start = steps.length;
    for (const { before, after } of steps.toReversed()) {
      const { isClean, version } = await merger.merge(before, staged, after);
      if (isClean && version === staged) break;
      start--;
    }
  }
  let merged: Merged = { isClean: true, version: staged };
  for (const { before, after } of steps.slice(start))
    if (merged.isClean) merged = await merger.merge(before, merged.version, after);
  return merged;
}

export async function stage(context: Context, git: Git, moves: Move[]): Promise<Outcome> {
  const { prefix, entries, ...outcome } = await planStage(context, git, moves);
  if (outcome.obstacles.length > 0 || entries.size === 0) return { ...outcome, written: [] };
  try {
    const [ids, noContent] = await Promise.all([
      copyContents(
        context,
        git,
        [...entries.values()].filter(version => version !== null),
      ),
      git.text(['hash-object', '--stdin']).then(id => '0'.repeat(id.length)),
    ]);
    const lines = [...entries].map(
      ([path, version]) =>
        `${version ? versionOf(modeOf(version), ids.get(version) ?? '') : `0 ${noContent}`}\t${prefix}${path}`,
    );
    await git.run(['update-index', '-z', '--index-info'], { input: lines });
  } catch (error) {
    throw error instanceof Refusal ? error : new Refusal('storageFailed', `Nothing was staged: ${errorMessage(error)}`);
  }
  return { ...outcome, written: [...entries.keys()] };
}

/** Gives each version's id in the user's repository, whose hash may be another than ours. */
async function copyContents({ merger, choices }: Context, git: Git, versions: string[]): Promise<Map<string, string>> {
  const ids: string[] = [];
  let [batch, bytes] = [[] as Buffer[], 0];
  await inSteps(versions, choices, [0.8, 1], async (version, index) => {
    const content = await merger.blobs.read(contentOf(version));
    batch.push(content);
    bytes += content.length;
    if (bytes < BATCH_BYTES && index < versions.length - 1) return;
    for (const id of await writeBlobs(git, batch)) ids.push(id);
    [batch, bytes] = [[], 0];
  });
  return new Map(versions.map((version, index) => [version, ids[index] ?? '']));
}
