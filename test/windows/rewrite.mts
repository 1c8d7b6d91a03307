import { Journal } from '../../src/runtime/changes/restore/journal';
import { WorkTree } from '../../src/runtime/changes/restore/workTree';
import { contentIdOf, type ObjectStore } from '../../src/runtime/changes/store/objectStore';
import type { Project } from '../support/cliProject.mjs';

const versionOf = (text: string) => `100644 ${contentIdOf(Buffer.from(text))}`;

/** Has undo's journal change each file from "old" to "new". Wine has no git, so the store is a stand-in. */
export async function rewrite({ box, root }: Project, files: string[]): Promise<void> {
  const bytesOf = (id: string) => Buffer.from(versionOf('old').endsWith(id) ? 'old' : 'new');
  const store: Pick<ObjectStore, 'folder' | 'readEach'> = {
    folder: box.folder('store'),
    async *readEach(ids) {
      yield* ids.map(bytesOf);
    },
  };
  const writes = files.map(path => ({ path, before: versionOf('old'), after: versionOf('new') }));
  const journal = new Journal(store as ObjectStore, new WorkTree(root, 1000), () => {});
  await journal.carryOut({ writes, ownerOnly: [], spareFolders: [] });
}
