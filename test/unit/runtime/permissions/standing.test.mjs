import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { plainWords } from '../../../../src/runtime/permissions/commandWords';
import { isOrdinaryEdit, offersFor, prefixCovers } from '../../../../src/runtime/permissions/standing';
import { sandbox } from '../../../support/fixtures.mjs';
import { command } from '../../../support/inProcessServer.mjs';

const run = (line, more) => command(line, { command: line, words: plainWords(line), ...more });
const edit = (file, more) => command(file, { kind: 'edit', edits: [{ path: file, newText: '', ...more }] });

describe('the prefix "npm test"', () => {
  const covers = (line, more) => prefixCovers(['npm test'], run(line, more), sandbox().folder('project'));

  test.each(['npm test', 'npm  test -- --grep "two words"', `'npm' test src/a.js`])('covers %s', line => {
    expect(covers(line)).toBe(true);
  });

  test.each([
    'npm testing',
    'npm install',
    'npm test && make',
    'npm test; make',
    'npm test\nmake',
    'npm test | tee out',
    'npm test > out',
    'npm test < in',
    'npm test &',
    'npm test $(make)',
    'npm test `make`',
    'npm test "$HOME"',
    'npm test <(make)',
    "npm test '& make'",
    'npm test %PATH%',
    'NODE_OPTIONS=-r./x npm test',
    'npm test "unclosed',
    'npm test --script-sh=./x',
    'npm test -- ../other',
    'npm test -- --out=/etc/x',
    'npm test -- -o/etc/x',
    'npm test -- ~/x',
    'npm test -- .git/hooks/pre-commit',
    'npm test -- link/../x',
  ])('does not cover %j', line => {
    expect(covers(line)).toBe(false);
  });

  test('does not cover another folder', () => {
    expect(covers('npm test', { cwd: '..' })).toBe(false);
  });
});

test.each([
  ['npm test -- a.js', 'npm test'],
  ['npm run build --silent', 'npm run build'],
  ['git status --short', 'git status'],
  ['poetry run black .', 'poetry run black'],
  ['bundle exec rspec spec/a_spec.rb:12', 'bundle exec rspec'],
  ['docker compose exec web pytest', 'docker compose exec web pytest'],
  ['git stash list', 'git stash list'],
  ['py -m pytest', 'py -m pytest'],
  ['npm.cmd run build', 'npm.cmd run build'],
  ['go test ./...', 'go test'],
  ['git tag', undefined],
  ['git config user.name', undefined],
  ['Remove-Item out.txt', undefined],
  ['rd /s /q dist', undefined],
  ['.venv\\Scripts\\python.exe -m pytest', undefined],
  ['tsx a.ts', undefined],
  ['cp a.txt b.txt', undefined],
  ['npm run env', undefined],
  ['python3 -m pytest -q', 'python3 -m pytest'],
  ['node -e 0', undefined],
  ['npm run', undefined],
  ['/bin/bash script.sh', undefined],
  ['rm out', undefined],
])('the card of %j offers the prefix %j', (line, prefix) => {
  expect(offersFor(run(line), sandbox().folder('project'))?.commandPrefix).toBe(prefix);
});

test.each([
  ['poetry run', 'poetry run python'],
  ['poetry run', 'poetry run black'],
  ['git stash', 'git stash clear'],
  ['git config', 'git config core.pager x'],
  ['cp', 'cp a.txt .git/hooks/pre-commit'],
  ['git diff', 'git diff --output=a.txt'],
  ['go test', 'go test -exec ./x'],
  ['make test', 'make test deploy'],
])('the stored prefix %j does not cover %j', (prefix, line) => {
  expect(prefixCovers([prefix], run(line), sandbox().folder('project'))).toBe(false);
});

describe('permission for all edits', () => {
  test.each(['a.txt', 'new/folder/b.ts', '.gitignore'])('covers %s', file => {
    expect(isOrdinaryEdit(edit(file), sandbox().folder('project'))).toBe(true);
  });

  test.each([
    '../outside.txt',
    '.git/hooks/pre-commit',
    'nested/.GIT/config',
    '.vscode/tasks.json',
    '.craft/config.json',
    '.claude/settings.json',
    'opencode.json',
  ])('leaves out %s', file => {
    expect(isOrdinaryEdit(edit(file), sandbox().folder('project'))).toBe(false);
  });

  test('leaves out a guarded file that is moved, or reached through a link', () => {
    const root = sandbox().folder('project', { '.git/config': '' });
    fs.symlinkSync(path.join(root, '.git'), path.join(root, 'plain'), 'junction');
    expect(isOrdinaryEdit(edit('plain/config'), root)).toBe(false);
    expect(isOrdinaryEdit(edit('a.txt', { movedFrom: '.git/config' }), root)).toBe(false);
  });
});
