import fs from 'node:fs';
import path from 'node:path';
import { ESLint } from 'eslint';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { inRoot, root } from '../../scripts/project.mjs';

const read = (...parts) => fs.readFileSync(inRoot(...parts), 'utf8');
const sources = fs.readdirSync(inRoot('src/hosts'), { recursive: true }).filter(file => /\.tsx?$/.test(file));
const placeholders = text => (text.match(/\{\d\}|\(command:[\w.]+\)/g) ?? []).sort();

test('every text of the interface is translated, with the same placeholders', () => {
  const used = new Set(
    sources.flatMap(file =>
      [...read('src/hosts', file).matchAll(/\bt\(\s*(['"])((?:(?!\1).)*)\1/g)].map(match => match[2]),
    ),
  );
  const bundle = JSON.parse(read('l10n/bundle.l10n.zh-cn.json'));
  expect(Object.keys(bundle).sort()).toEqual([...used].sort());
  for (const [english, chinese] of Object.entries(bundle))
    expect(placeholders(chinese), english).toEqual(placeholders(english));
});

test('every text of the manifest is translated', () => {
  const used = [...new Set([...read('package.json').matchAll(/"%(.+)%"/g)].map(match => match[1]))].sort();
  const [english, chinese] = ['package.nls.json', 'package.nls.zh-cn.json'].map(file => JSON.parse(read(file)));
  expect([Object.keys(english).sort(), Object.keys(chinese).sort()]).toEqual([used, used]);
  for (const key of used) expect(placeholders(chinese[key]), key).toEqual(placeholders(english[key]));
});

test('no workspace can name a program, and the extension runs beside the files', () => {
  const { contributes, extensionKind } = JSON.parse(read('package.json'));
  const naming = Object.entries(contributes.configuration.properties).filter(([name]) =>
    /executable|runtimeTools|hub\.kind/.test(name),
  );
  expect([naming.map(([, { scope }]) => scope), extensionKind]).toEqual([Array(4).fill('machine'), ['workspace']]);
});

test('a call in the wrong direction does not compile', { timeout: 120_000 }, () => {
  const file = inRoot('src/probe.ts').replaceAll(path.sep, '/');
  const lines = [
    "declare const client: import('./client/connection/appServerClient').AppServerClient;",
    "void client.request('thread/read', { threadId: '' });",
    "void client.request('item/approval/request', {});",
    "client.onRequest('turn/start', () => Promise.reject(new Error()));",
    "export const handlers: import('./server/handlers/handler').Handlers = { 'item/approval/request': () => ({}) };",
  ];
  const { options } = ts.parseJsonConfigFileContent(JSON.parse(read('tsconfig.json')), ts.sys, root);
  const host = ts.createCompilerHost(options);
  host.readFile = name => (name === file ? lines.join('\n') : ts.sys.readFile(name));
  const program = ts.createProgram([file], options, host);
  const errors = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(errors.map(({ file: source, start }) => source.getLineAndCharacterOfPosition(start).line)).toEqual([2, 3, 4]);
});

test(
  'the linter keeps the environment and the working directory out of the lower layers',
  { timeout: 120_000 },
  async () => {
    const eslint = new ESLint({ cwd: root });
    for (const folder of ['protocol', 'transport', 'client', 'state', 'hub', 'server', 'runtime']) {
      const [severity, ...banned] = (await eslint.calculateConfigForFile(inRoot('src', folder, 'a.ts'))).rules[
        'no-restricted-properties'
      ];
      expect([severity, banned.map(({ property }) => property)]).toEqual([2, ['env', 'cwd', 'platform']]);
    }
  },
);
