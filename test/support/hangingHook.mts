import fs from 'node:fs';
import path from 'node:path';
import type { Sandbox } from './sandbox.mjs';

/** A shell script that says a line, and then hangs until it is released, or for a minute. */
export function hangingScript(box: Sandbox) {
  const [released, pidFile] = [path.join(box.root, 'released'), path.join(box.root, 'hanging.pid')];
  return {
    script: `echo $$ >${pidFile}; echo Linting 3 files; for i in $(seq 600); do test -e ${released} && break; sleep 0.1; done; test -e ${released}`,
    release: () => box.write(released, ''),
    isRunning: () => fs.existsSync(pidFile) && fs.existsSync(`/proc/${fs.readFileSync(pidFile, 'utf8').trim()}/cwd`),
  };
}

/** The same as one of git's hooks. */
export function hangingHook(box: Sandbox, root: string, name = 'pre-commit') {
  const hanging = hangingScript(box);
  box.write(path.join(root, '.git/hooks', name), `#!/bin/sh\n${hanging.script}\n`, { mode: 0o755 });
  return hanging;
}
