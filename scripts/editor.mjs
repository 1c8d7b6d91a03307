import path from 'node:path';
import { fromCondaForge } from './cache.mjs';

export const hasDesktop = () => process.platform !== 'linux' || !!(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);

/** The command line of code-server, on the Node that comes with it. */
export function codeServer() {
  const entry = fromCondaForge('code-server=4.114.0', 'share/code-server/out/node/entry.js');
  return [path.resolve(entry, '../../../../../bin/node'), entry];
}
