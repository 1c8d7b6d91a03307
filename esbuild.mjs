import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';

const watch = process.argv.includes('--watch');
const forDebugging = watch || process.argv.includes('--sourcemap');
const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));

/** Names the server's code, dependencies included, so that a window can tell when the running Hub is another build. */
function buildId() {
  const hash = createHash('sha256');
  hash.update(fs.readFileSync('package-lock.json')).update(fs.readFileSync('esbuild.mjs'));
  const sources = fs
    .readdirSync('src', { recursive: true })
    .filter(file => file.endsWith('.ts') && !/extension|webview/.test(file));
  for (const file of sources.sort()) hash.update(fs.readFileSync(path.join('src', file)));
  return hash.digest('hex').slice(0, 12);
}

/** Gives the ACP SDK a copy of zod of its own. Shared, all that the SDK uses of it would load with every command. */
const separateZod = {
  name: 'separate-zod',
  setup(build) {
    build.onResolve({ filter: /^(zod|\.)/ }, async ({ path: wanted, importer, resolveDir, kind, pluginData }) => {
      const isForSdk = pluginData === 'sdk' || (wanted.startsWith('zod') && importer.includes('@agentclientprotocol'));
      return isForSdk ? { ...(await build.resolve(wanted, { resolveDir, kind })), suffix: '?sdk' } : undefined;
    });
    build.onLoad({ filter: /zod/ }, ({ path: file, suffix }) =>
      suffix ? { contents: fs.readFileSync(file), pluginData: 'sdk' } : undefined,
    );
  },
};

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
const server = { ...node, entryPoints: { server: 'src/hosts/cli/main.ts' } };
const others = [
  { ...node, entryPoints: { extension: 'src/hosts/extension/extension.ts' } },
  { ...node, entryPoints: { editorLink: 'src/hosts/extension/editorLink/link.ts' } },
  { ...common, entryPoints: { chat: 'src/hosts/webview/main.tsx' }, target: 'chrome130', loader: { '.ttf': 'file' } },
];

/**
 * Builds one file that holds each lazily imported part as a string, and compiles a part only when it is imported.
 * In an ordinary bundle Node parses every part at every start, which was a third of the Hub's start-up time.
 */
async function buildLazily(options, banner) {
  const [name] = Object.keys(options.entryPoints);
  const result = await esbuild.build({
    ...options,
    format: 'esm',
    splitting: true,
    write: false,
    plugins: [separateZod],
  });
  const sources = {};
  for (const { path: file, text } of result.outputFiles) {
    const { code } = await esbuild.transform(text, {
      format: 'cjs',
      minify: true,
      supported: { 'dynamic-import': false },
    });
    sources[`./${path.basename(file)}`] = code;
  }
  const loader = await esbuild.build({
    ...node,
    entryPoints: ['src/system/chunkLoader.ts'],
    globalName: 'loader',
    format: 'iife',
    write: false,
  });
  const cacheName = createHash('sha256').update(JSON.stringify(sources)).digest('hex').slice(0, 16);
  const parts = JSON.stringify({ sources, entry: `./${name}.js`, cacheName }, null, 1);
  const program = [banner, loader.outputFiles[0].text, `module.exports = loader.loadChunks(${parts});\n`];
  fs.writeFileSync(`dist/${name}.js`, program.filter(Boolean).join('\n'), { mode: 0o755 });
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
if (forDebugging) {
  // Ordinary bundles, because a debugger cannot map code that is held in strings.
  for (const options of [{ ...server, banner: { js: shebang } }, ...others])
    await (watch ? (await esbuild.context(options)).watch() : esbuild.build(options));
} else {
  const results = await Promise.all([buildLazily(server, shebang), ...others.map(options => esbuild.build(options))]);
  fs.writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(results));
}
