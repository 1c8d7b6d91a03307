import fs from 'node:fs';
import path from 'node:path';
import { isRunning, until, type Sandbox } from './sandbox.mjs';

/** A piece of shell script that waits until the test lets it go on, and fails after a minute. */
export function hookGate(box: Sandbox, greeting = '') {
  const [reached, open] = ['reached', 'open'].map(end => path.join(box.root, `gate.${end}`)) as [string, string];
  const pids = () => (fs.existsSync(reached) ? fs.readFileSync(reached, 'utf8').split('\n').slice(0, -1) : []);
  return {
    script: `echo $$ >> '${reached}'; printf '${greeting}'; for i in $(seq 1200); do [ -e '${open}' ] && break; sleep 0.05; done; [ -e '${open}' ]`,
    /** Gives the pid of the script that was this many-th to come. */
    reached: async (count = 1) => Number(await until(() => pids()[count - 1])),
    isWaiting: () => pids().some(pid => isRunning(Number(pid))),
    open: () => fs.writeFileSync(open, ''),
  };
}

/** A shell script that says a line, and then hangs until it is released. */
export function hangingScript(box: Sandbox) {
  const { script, open, isWaiting } = hookGate(box, 'Linting 3 files\\n');
  return { script, release: open, isRunning: isWaiting };
}

/** The same as one of git's hooks. */
export function hangingHook(box: Sandbox, root: string, name = 'pre-commit') {
  const hanging = hangingScript(box);
  box.write(path.join(root, '.git/hooks', name), `#!/bin/sh\n${hanging.script}\n`, { mode: 0o755 });
  return hanging;
}
