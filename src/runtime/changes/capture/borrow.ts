// A first snapshot starts from the user's index, and shares their objects through hard links. So it reads and copies
// only what differs, and still does not depend on their repository staying as it is.
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../../../system/errors';
import { decodeNames } from '../../../system/fs/fileNames';
import { entriesOf, readText } from '../../../system/fs/jsonFile';
import { makePrivateFolder } from '../../../system/fs/paths';
import type { Git } from '../../../system/process/git';
import { MODES } from '../../git/diff';
import type { UserRepository } from './userRepository';
import { isLeftOut } from './survey';

/** An entry of `git ls-files -z --stage --debug`. */
const ENTRY = /(\d{6}) (\w+) (\d)\t([^\0]*)\0[^z]*ze: (\d+)\tflags: (\w+)\n/g;
/** Files that git may change without changing their size. */
const FILTERED = ':(exclude,attr:!filter !ident !working-tree-encoding)';
/** Git reads a pack by any name, such as the `loose-…` of its maintenance. Its drafts begin with `.tmp` or `tmp_`. */
const OBJECT_FILE = /^(?:[0-9a-f]{38}|(?!\.|tmp_).+\.(?:pack|idx))$/;

/** All must come along, since git takes a tree that the index names for whole once it finds the tree's top. */
function linkObjects(from: string, to: string): void {
  for (const other of readText(path.join(from, 'info', 'alternates'))?.match(/^[^#\r\n].*/gm) ?? [])
    linkObjects(path.resolve(from, other), to);
  // Loose ones first, since packing moves objects from there. A pack's index comes after the pack that it describes.
  const loose = entriesOf(from).filter(folder => /^[0-9a-f]{2}$/.test(path.basename(folder)));
  for (const folder of [...loose, path.join(from, 'pack')]) {
    const target = makePrivateFolder(path.join(to, path.basename(folder)));
    const names = fs.readdirSync(folder).filter(name => OBJECT_FILE.test(name));
    for (const name of names.sort().reverse()) {
      try {
        fs.linkSync(folder + path.sep + name, target + path.sep + name);
      } catch (error) {
        if (errorCode(error) !== 'EEXIST') throw error;
      }
    }
  }
}

/**
 * Leaves in `indexFile` the entries whose stored bytes are the file's own. `onListed` gets the files as soon as they are
 * known. It throws where nothing can be shared, as across file systems.
 */
export async function borrow(
  repository: UserRepository,
  git: Git,
  { indexFile, objects, maxFileBytes }: { indexFile: string; objects: string; maxFileBytes: number },
  onListed: (files: string[]) => Promise<void>,
): Promise<void> {
  const { prefix } = repository;
  // Git tells by the index's own time which of its entries may be out of date.
  const writtenAt = Math.floor(fs.statSync(repository.paths.index).mtimeMs / 1000);
  const draft = `${indexFile}.borrowed`;
  fs.copyFileSync(repository.paths.index, draft);
  fs.utimesSync(draft, writtenAt, writtenAt);
  const env = { GIT_INDEX_FILE: draft };
  try {
    const filtering = repository.git.list(['ls-files', '-z', '--full-name', '--', '.', FILTERED]);
    const listing = git.run(['ls-files', '-z', '--stage', '--debug'], { env });
    for (const work of [filtering, listing]) work.catch(() => {});
    linkObjects(repository.paths.objects, objects);
    const entries = [...decodeNames(await listing).matchAll(ENTRY)];
    const input = entries.map(entry => `${entry[2]}\n`).join('');
    const [sizes, filtered] = await Promise.all([
      git.text(['cat-file', '--batch-check=%(objectsize)', '--buffer'], { input }).then(text => text.split('\n')),
      filtering.then(files => new Set(files)),
      onListed(entries.flatMap(({ 4: file = '' }) => (file.startsWith(prefix) ? file.slice(prefix.length) : []))),
    ]);
    // The index holds each file's size, so a blob of another size had its line endings converted, or is missing.
    const unfit = entries.flatMap(({ 1: mode = '', 3: stage, 4: file = '', 5: size, 6: flags }, index) => {
      const isPlain = (mode.startsWith('100') || mode === MODES.link) && stage === '0' && flags === '0';
      const isExact = sizes[index] === size && Number(size) <= maxFileBytes && !filtered.has(file);
      return isPlain && isExact && file.startsWith(prefix) && !isLeftOut(file.slice(prefix.length)) ? [] : file;
    });
    if (unfit.length > 0) await git.run(['update-index', '--force-remove', '-z', '--stdin'], { env, input: unfit });
    fs.renameSync(draft, indexFile);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
