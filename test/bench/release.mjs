// An earlier release, built from this repository's history. A guard row says that we are no worse than it.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { cached } from '../../scripts/cache.mjs';
import { node, root, run, serverPath } from '../../scripts/project.mjs';
import { inSandbox, ratioRow } from './measure.mjs';

const RELEASE = '49dde21';
/** Two builds of the same code differ by up to this much from run to run. */
const NOISE = 1.1;

const releasedServer = () =>
  cached(`release-${RELEASE}`, 'dist/server.js', cwd => {
    fs.mkdirSync(cwd);
    const input = execFileSync('git', ['archive', RELEASE], { cwd: root, maxBuffer: Infinity });
    execFileSync('tar', ['-x'], { cwd, input });
    run('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'], { cwd });
    node(['esbuild.mjs'], { cwd });
  });

/** Gives `work` this build and the release, each as `{ box, server }` with a home of its own. */
export const besideRelease = work =>
  inSandbox(ours =>
    inSandbox(theirs =>
      work([
        { box: ours, server: serverPath },
        { box: theirs, server: releasedServer() },
      ]),
    ),
  );

export const guardRow = (measure, pair, unit) => ratioRow(measure, pair, unit, `\`${RELEASE}\``, NOISE);
