import type { Timeline } from '../../changes/timeline/timeline';
import { observeFile } from '../../changes/capture/toolMonitor';
import { groupBy } from '../../changes/model';
import { contentOf } from '../../git/diff';
import { contentIdOf } from '../../git/blobs';

/** The checkout's files that only its check has written, and that are still as it left them. */
export function checkOutputs(timeline: Timeline, root: string): string[] {
  const edits = timeline.editsSince(0);
  return [...groupBy(edits, edit => edit.path)].flatMap(([path, all]) => {
    const last = all.every(({ author, included }) => author === 'duringCheck' && !included) && all.at(-1)?.after;
    const bytes = last && observeFile(root, path)?.file?.bytes;
    return bytes && contentIdOf(bytes) === contentOf(last) ? path : [];
  });
}
