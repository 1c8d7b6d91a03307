import type { Delta } from '../../src/runtime/changes/model';
import { Journal } from '../../src/runtime/changes/restore/journal';
import { WorkTree } from '../../src/runtime/changes/restore/workTree';
import { contentIdOf, type Blobs } from '../../src/runtime/git/blobs';
import { Timeline } from '../../src/runtime/changes/timeline/timeline';
import type { Project } from '../support/cliProject.mjs';

const versionOf = (text: string) => `100644 ${contentIdOf(Buffer.from(text))}`;

/** Wine has no git, so the store is a stand-in that has "old" and "new". */
async function write({ box, root }: Project, writes: Delta[]): Promise<void> {
  const blobs: Pick<Blobs, 'expect' | 'read' | 'flush'> = {
    expect: () => blobs as Blobs,
    read: async id => Buffer.from(versionOf('old').endsWith(id) ? 'old' : 'new'),
    flush: async () => {},
  };
  const timeline = new Timeline(box.write('store/timeline', ''), () => {});
  const journal = new Journal(box.folder('store'), blobs, new WorkTree(root, 1000), timeline);
  await journal.carryOut({ writes, folders: [], spareFolders: [] }, {});
}

/** Has undo's journal change each file from "old" to "new". */
export const rewrite = (project: Project, files: string[]) =>
  write(
    project,
    files.map(path => ({ path, before: versionOf('old'), after: versionOf('new') })),
  );

export const rename = (project: Project, from: string, to: string) =>
  write(project, [
    { path: from, before: versionOf('old'), after: null },
    { path: to, before: null, after: versionOf('old') },
  ]);
