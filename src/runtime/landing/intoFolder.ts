import type { ChangeTracker } from '../changes/changeTracker';
import type { Outcome, WriteChoices } from '../changes/model';
import { versionOf, type Version } from '../git/diff';
import type { FileContent, PlannedWrite } from './apply';

/** Makes planned writes through the folder's journal, so that they are all or nothing, and can be taken out again. */
export function writeIntoFolder(
  tracker: ChangeTracker,
  threadId: string,
  prefix: string,
  writes: PlannedWrite[],
  choices: WriteChoices,
): Promise<Outcome> {
  return tracker.store.use(async objects => {
    const contents = writes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
    const ids = await objects.putAll(contents.map(({ bytes }) => bytes));
    const versions = new Map(contents.map((content, index) => [content, versionOf(content.mode, ids[index] ?? '')]));
    const version = (content?: FileContent): Version => (content && versions.get(content)) ?? null;
    const deltas = writes.map(({ path, before, after }) => ({
      path: path.slice(prefix.length),
      before: version(before),
      after: version(after),
    }));
    return tracker.apply(threadId, deltas, { ...choices, force: false });
  });
}
