import fs from 'node:fs';
import path from 'node:path';
import { inRoot, makeVsix, serverPath } from '../../scripts/project.mjs';
import type { Sandbox } from './sandbox.mjs';

export const NEXT_BUILD_ID = 'feedfacecafe';

/** The text of one of our bundles, as a later build would have it. */
export function asAnotherBuild(bundle: string) {
  const [, id = ''] = /\bid:"([0-9a-f]{12})"/.exec(fs.readFileSync(serverPath, 'utf8')) ?? [];
  // V8 would run the old code from its cache, which it checks only by the source's length.
  return bundle.replaceAll(id, NEXT_BUILD_ID).replace(/(\(")[0-9a-f]{16}(?="\))/, `$1${NEXT_BUILD_ID}`);
}

/** Gives the VSIX of a later version. */
export function packageAnotherBuild(box: Sandbox) {
  const folder = box.folder('next');
  for (const name of ['dist', 'media', 'package.nls.json', 'README.md', 'LICENSE', '.vscodeignore'])
    fs.cpSync(inRoot(name), path.join(folder, name), { recursive: true });
  const read = (name: string) => fs.readFileSync(inRoot(name), 'utf8');
  for (const name of ['dist/server.js', 'dist/extension.js']) box.write(`next/${name}`, asAnotherBuild(read(name)));
  box.write('next/package.json', JSON.stringify({ ...JSON.parse(read('package.json')), version: '99.0.0' }));
  const vsix = path.join(box.root, 'next.vsix');
  makeVsix(folder, vsix);
  return vsix;
}
