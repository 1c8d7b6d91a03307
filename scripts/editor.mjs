import path from 'node:path';
import { cached } from './cache.mjs';
import { findOnPath, run } from './project.mjs';

export const hasDesktop = () => process.platform !== 'linux' || !!(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** The command line of code-server, on the Node that comes with it. */
export function codeServer() {
  const entry = cached('code-server-4.114.0', 'share/code-server/out/node/entry.js', folder => {
    const conda = findOnPath('micromamba', 'mamba', 'conda');
    if (!conda || process.platform === 'win32')
      throw new Error('code-server comes from conda-forge, which needs micromamba, mamba or conda on Linux or macOS.');
    run(conda, [
      'create',
      '--yes',
      '--quiet',
      '--prefix',
      folder,
      '--override-channels',
      '--channel',
      'conda-forge',
      'code-server=4.114.0',
    ]);
  });
  return [path.resolve(entry, '../../../../../bin/node'), entry];
}
