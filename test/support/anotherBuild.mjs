import fs from 'node:fs';
import { serverPath } from '../../scripts/project.mjs';

const NEXT_BUILD_ID = 'feedfacecafe';

/** The text of one of our bundles, as a later build would have it. */
export function asAnotherBuild(bundle) {
  const [, id] = /\bid: ?\\?"([0-9a-f]{12})\\?"/.exec(fs.readFileSync(serverPath, 'utf8'));
  // V8 would run the old code from its cache, which it checks only by the source's length.
  return bundle.replaceAll(id, NEXT_BUILD_ID).replace(/("cacheName": ")\w+/, `$1${NEXT_BUILD_ID}`);
}
