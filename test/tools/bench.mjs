// npm run bench [PART…]. The soak takes half an hour, so it runs only when it is named.
import os from 'node:os';
import { inRoot, packageExtension } from '../../scripts/project.mjs';

const parts =
  process.argv.length > 2
    ? process.argv.slice(2)
    : [
        'startup',
        'firstText',
        'command',
        'peer',
        'threads',
        'manyThreads',
        'import',
        'snapshots',
        'firstSnapshot',
        'undo',
        'isolation',
        'worktrees',
        'stages',
        'landing',
        'checks',
        'sandbox',
        'unattended',
        'growth',
        'activation',
        'editor',
        'review',
      ];
if (process.platform !== 'linux') throw new Error('The benchmarks read /proc, so they need Linux.');
packageExtension();
const { build } = await import('esbuild');
await build({
  entryPoints: [inRoot('test/bench/clientEntry.mjs')],
  outfile: inRoot('out/client.cjs'),
  bundle: true,
  platform: 'node',
  external: ['bufferutil', 'utf-8-validate'],
  define: { BUILD: '{"version":"0","id":"bench"}' },
});

const { printTable } = await import('../bench/measure.mjs');
console.log(
  `${os.availableParallelism()} × ${os.cpus()[0].model}, ${Math.round(os.totalmem() / 2 ** 30)} GiB, ${os.type()} ${os.arch()}, Node ${process.versions.node}\n`,
);
const rows = [];
// The parts take minutes, so those that have ended are printed even if a later one fails.
try {
  for (const part of parts) rows.push(...(await (await import(`../bench/${part}.mjs`)).default()));
} finally {
  printTable(rows);
}
process.exitCode = rows.some(row => !row.met) ? 1 : 0;
