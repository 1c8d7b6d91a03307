import fs from 'node:fs';
import path from 'node:path';
import { until, type Sandbox } from './sandbox.mjs';

/** A piece of shell script that waits until the test lets it go on, for a minute at most. */
export function hookGate(box: Sandbox, name = 'gate') {
  const [reached, open] = ['reached', 'open'].map(end => path.join(box.root, `${name}.${end}`)) as [string, string];
  const pids = () => (fs.existsSync(reached) ? fs.readFileSync(reached, 'utf8').split('\n').slice(0, -1) : []);
  return {
    script: `echo $$ >> '${reached}'; for i in $(seq 1200); do [ -e '${open}' ] && break; sleep 0.05; done`,
    /** Gives the pid of the script that was this many-th to come. */
    reached: async (count = 1) => Number(await until(() => pids()[count - 1])),
    open: () => fs.writeFileSync(open, ''),
  };
}
