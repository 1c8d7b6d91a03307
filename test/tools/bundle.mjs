import path from 'node:path';
import { buildSync } from 'esbuild';
import { inRoot } from '../../scripts/project.mjs';

/** Makes TypeScript loadable where neither Vitest nor tsx runs: on Windows' Node under Wine, and in an extension host. */
export function bundle(entry) {
  // At the depth of scripts/project.mjs, which finds the project from its own place.
  const outfile = inRoot('out', `${path.parse(entry).name}.bundle.mjs`);
  buildSync({
    entryPoints: [inRoot(entry)],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'esm',
    packages: 'external',
    define: { BUILD: '{"version":"0","id":"test"}' },
  });
  return outfile;
}
