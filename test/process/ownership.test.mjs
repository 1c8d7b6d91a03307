// Rules that the compiler and the linter keep. Loading those two is too slow for the unit suite.
import fs from 'node:fs';
import path from 'node:path';
import { ESLint } from 'eslint';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { inRoot, root } from '../../scripts/project.mjs';

test('a call in the wrong direction does not compile', () => {
  const file = inRoot('src/probe.ts').replaceAll(path.sep, '/');
  const lines = [
    "declare const client: import('./client/connection/appServerClient').AppServerClient;",
    "void client.request('thread/read', { threadId: '' });",
    "void client.request('item/approval/request', {});",
    "client.onRequest('turn/start', () => Promise.reject(new Error()));",
    "export const handlers: import('./server/handlers/handler').Handlers = { 'item/approval/request': () => ({}) };",
  ];
  const { options } = ts.parseJsonConfigFileContent(
    JSON.parse(fs.readFileSync(inRoot('tsconfig.json'), 'utf8')),
    ts.sys,
    root,
  );
  const host = ts.createCompilerHost(options);
  host.readFile = name => (name === file ? lines.join('\n') : ts.sys.readFile(name));
  const program = ts.createProgram([file], options, host);
  const errors = program.getSemanticDiagnostics(program.getSourceFile(file));
  expect(errors.map(({ file: source, start }) => source.getLineAndCharacterOfPosition(start).line)).toEqual([2, 3, 4]);
});

test('the linter keeps the environment and the working directory out of the lower layers', async () => {
  const eslint = new ESLint({ cwd: root });
  for (const folder of ['protocol', 'transport', 'client', 'state', 'hub', 'server', 'runtime']) {
    const [severity, ...banned] = (await eslint.calculateConfigForFile(inRoot('src', folder, 'a.ts'))).rules[
      'no-restricted-properties'
    ];
    expect(severity).toBe(2);
    expect(banned.map(({ property }) => property)).toEqual(['env', 'cwd', 'platform']);
  }
});
