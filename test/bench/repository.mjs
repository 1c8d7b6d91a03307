// A large repository with a runtime and a thread, for the benchmarks of snapshots and undo.
import { Project } from '../support/cliProject.mjs';
import { dialFolder, startThread } from './measure.mjs';

export const fileName = index => `p${Math.floor(index / 1000)}/d${Math.floor(index / 20)}/f${index}.txt`;

/** Its objects are loose, until `git gc`. */
export function repositoryOf(box, count, name = 'project') {
  const project = new Project(box, {}, name);
  for (let index = 0; index < count; index++)
    project.write(fileName(index), Array.from({ length: 100 }, (_, line) => `${index} ${line}\n`).join(''));
  project.git('init', '-q', '--initial-branch=main');
  project.git('config', 'gc.auto', '0');
  return project.commitAll();
}

export async function threadIn({ box, root }) {
  box.useFakeAgent();
  await box.connect(root);
  const client = await dialFolder(box, root);
  box.defer(() => client.close());
  return { client, threadId: await startThread(client) };
}
