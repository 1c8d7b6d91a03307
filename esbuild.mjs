import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { leanAcpSdk } from './scripts/leanAcpSdk.mjs';
import { writePages } from './scripts/pages.mjs';

const watch = process.argv.includes('--watch');
const forDebugging = watch || process.argv.includes('--sourcemap');
const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));

/** Names the server's code, dependencies included, so that a window can tell when the running Hub is another build. */
function buildId() {
  const hash = createHash('sha256');
  for (const file of ['package-lock.json', 'esbuild.mjs', 'scripts/leanAcpSdk.mjs']) hash.update(fs.readFileSync(file));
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
  // jsonc-parser's main entry hides its imports from bundlers, and tinyglobby's needs `import.meta`.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js', tinyglobby: './node_modules/tinyglobby/dist/index.cjs' },
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
  define: { BUILD: JSON.stringify({ version, id: buildId() }) },
};
const shebang = '#!/usr/bin/env node';
const server = { ...node, entryPoints: { server: 'src/hosts/cli/main.ts' }, plugins: [leanAcpSdk] };
const extension = { ...node, entryPoints: { extension: 'src/hosts/extension/extension.ts' } };
const others = [
  { ...node, entryPoints: { editorLink: 'src/hosts/extension/editorLink/link.ts' } },
  { ...common, entryPoints: { chat: 'src/hosts/webview/main.tsx' }, target: 'chrome130', loader: { '.ttf': 'file' } },
];

/** An ordinary bundle, turned into a comment behind the code that runs it: see compileCache.ts. */
async function buildCached(options, starterOf, banner = '') {
  const result = await esbuild.build({
    ...options,
    write: false,
    supported: { 'template-literal': false, 'dynamic-import': false },
  });
  // One character outside ASCII would double the memory that Node takes for the file.
  const code = result.outputFiles[0].text
    .trim()
    .replace(/[^\0-~]/g, char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
  if (/[\r\n]/.test(code)) throw new Error('The bundle must be one line.');
  const source = `(function (require, __filename, module) {${code}})`;
  const bundleId = createHash('sha256').update(source).digest('hex').slice(0, 16);
  const contents = `import { runExtension, runServer } from './src/system/install/compileCache'; ${starterOf(bundleId)}`;
  const starter = await esbuild.build({ ...node, write: false, stdin: { contents, resolveDir: '.' } });
  const text = `${banner}${starter.outputFiles[0].text}//${source}\n`;
  fs.writeFileSync(result.outputFiles[0].path, text, { mode: banner ? 0o755 : 0o644 });
  return result;
}

/** The licence of every package that ends up in a bundle. */
function thirdPartyNotices(results) {
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  const folders = new Set(inputs.flatMap(file => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  const notices = [...folders].sort().map(folder => {
    const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
    const files = fs.readdirSync(folder).filter(file => /^(licen[cs]e|notice)/i.test(file));
    return [
      `${name} ${version} (${license})`,
      ...files.map(file => fs.readFileSync(path.join(folder, file), 'utf8').trim()),
    ].join('\n\n');
  });
  return `${notices.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}

fs.rmSync('dist', { recursive: true, force: true });
fs.mkdirSync('dist');
writePages();
if (forDebugging) {
  // Ordinary bundles, because a debugger cannot map code that is held in a comment.
  for (const options of [{ ...server, banner: { js: shebang } }, extension, ...others])
    await (watch ? (await esbuild.context(options)).watch() : esbuild.build(options));
} else {
  const results = await Promise.all([
    buildCached(server, id => `runServer('${id}');`, `${shebang}\n`),
    buildCached(extension, id => `export const { activate } = runExtension('${id}');`),
    ...others.map(options => esbuild.build(options)),
  ]);
  fs.writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(results));
}
