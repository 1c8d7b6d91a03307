import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fake, type Sandbox } from './sandbox.mjs';

/** A shell line that leaves a server listening, behind a watcher that would start it again. */
export function devServer(box: Sandbox) {
  const file = path.join(box.root, `port-${randomUUID()}`);
  const watcher = `while :; do ${process.execPath} ${fake('devServer.mjs')} ${file}; done`;
  const port = () => Number(fs.readFileSync(file, 'utf8'));
  return {
    line: `sh -c '${watcher}' >/dev/null 2>&1 & until [ -s ${file} ]; do sleep 0.02; done`,
    port,
    url: () => `http://localhost:${port()}`,
    isRunning: () => box.pids(new RegExp(path.basename(file))).length > 0,
  };
}
