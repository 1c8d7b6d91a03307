// Large repositories and long histories for the benchmarks.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Project } from '../support/cliProject.mjs';
import { dialFolder, product, runTurn, startThread } from './measure.mjs';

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

/** Copies of one thread of 100 items that has been read, because so many turns would take minutes. */
export async function fillWithThreads(box, folder, count) {
  const writer = await dialFolder(box, folder);
  const threadId = await startThread(writer);
  for (let turn = 0; turn < 2; turn++) await runTurn(writer, threadId, 'items 49');
  const conversations = new product.Conversations(writer, folder);
  await conversations.markRead((await conversations.list())[0]);
  writer.close();
  const store = path.join(box.home, '.craft/dotcraft-hub/threads');
  const files = fs
    .readdirSync(store, { recursive: true })
    .filter(name => name.includes(threadId))
    .map(name => [name, fs.readFileSync(path.join(store, name), 'utf8')]);
  for (let copy = 1; copy < count; copy++) {
    const id = `thread_${randomUUID()}`;
    for (const [name, stored] of files)
      fs.writeFileSync(path.join(store, name.replace(threadId, id)), stored.replaceAll(threadId, id));
  }
}
