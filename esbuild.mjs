import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';

const watch = process.argv.includes('--watch');
const forDebugging = watch || process.argv.includes('--sourcemap');
const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));

/** Names the code of the server, so that a window can tell when the running Hub is another build. */
function buildId() {
  const hash = createHash('sha256');
  const sources = fs
    .readdirSync('src', { recursive: true })
    .filter(file => file.endsWith('.ts') && !/extension|webview/.test(file));
  for (const file of sources.sort()) hash.update(fs.readFileSync(path.join('src', file)));
  return hash.digest('hex').slice(0, 12);
}

const common = {
  bundle: true,
  minify: !forDebugging,
  sourcemap: forDebugging,
  metafile: true,
  legalComments: 'none',
  logLevel: 'warning',
  outdir: 'dist',
};
const node = {
  ...common,
  platform: 'node',
  target: 'node20',
  // jsonc-parser's main entry hides its imports from bundlers.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
  define: { BUILD: JSON.stringify({ version, id: buildId() }) },
};

const bundles = [
  { ...node, entryPoints: { server: 'src/hosts/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } },
  {
    ...node,
    entryPoints: {
      extension: 'src/hosts/extension/extension.ts',
      editorLink: 'src/hosts/extension/editorLink/link.ts',
    },
  },
  { ...common, entryPoints: { chat: 'src/hosts/webview/main.tsx' }, target: 'chrome130', loader: { '.ttf': 'file' } },
];

/** The licence of every package that ends up in a bundle. */
function thirdPartyNotices(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap(file => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  return [...folders]
    .sort()
    .map(folder => {
      const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
      const texts = fs
        .readdirSync(folder)
        .filter(file => /^(licen[cs]e|notice)/i.test(file))
        .map(file => fs.readFileSync(path.join(folder, file), 'utf8').trim());
      return [`${name} ${version} (${license})`, ...texts].join('\n\n');
    })
    .join(`\n\n${'-'.repeat(80)}\n\n`);
}

fs.rmSync('dist', { recursive: true, force: true });
if (watch) {
  for (const bundle of bundles) await (await esbuild.context(bundle)).watch();
} else {
  const results = await Promise.all(bundles.map(bundle => esbuild.build(bundle)));
  fs.writeFileSync('dist/THIRD-PARTY-NOTICES.txt', `${thirdPartyNotices(results)}\n`);
}
