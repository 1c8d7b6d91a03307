import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { claude } from '../../../../src/runtime/agents/acp/quirks/claude';
import { AgentHomes } from '../../../../src/runtime/agents/catalog/confinement';
import { PrivateHome } from '../../../../src/system/sandbox/privateHome';
import { sandbox } from '../../../support/fixtures.mjs';

const LOGIN = '.claude/.credentials.json';
const login = (accessToken, more) => JSON.stringify({ claudeAiOauth: { accessToken, plan: 'max', ...more } });

function claudeIn(box) {
  const own = new PrivateHome(box.folder('private'));
  const places = { home: box.home, privateHome: own.path, cwd: '/project' };
  const homes = new AgentHomes({ env: {}, args: [], quirks: claude }, { HOME: box.home }, places);
  return { own, homes, start: () => homes.occupant('claude', []).furnish(own) };
}

test("a renewed login reaches the user's file, and any other change to it does not", () => {
  const box = sandbox();
  const file = box.write(`home/${LOGIN}`, login('old'));
  const { own, homes, start } = claudeIn(box);
  const changeInside = text => {
    fs.utimesSync(file, 1, 1);
    own.write(LOGIN, text);
    homes.keepLogin();
    return fs.readFileSync(file, 'utf8');
  };
  start();
  expect(changeInside(login('new'))).toBe(login('new'));
  for (const text of [login('x', { command: 'planted' }), '', '{}']) expect(changeInside(text)).toBe(login('new'));
  fs.rmSync(file);
  start();
  expect(own.read(LOGIN)).toBeUndefined();
});

test("it gets its settings and one conversation, and nothing of the user's other projects", () => {
  const box = sandbox();
  box.write('home/.claude.json', JSON.stringify({ theme: 'dark', projects: { '/project': { a: 1 }, '/other': {} } }));
  for (const name of ['project/session-one', 'other/session-two'])
    box.write(`home/.claude/projects/${name}.jsonl`, name);
  const { own, homes, start } = claudeIn(box);
  start();
  expect([homes.carry('session-one', 'in'), homes.carry('absent-one', 'in')]).toEqual([true, false]);
  expect(JSON.parse(own.read('.claude.json').text)).toEqual({ theme: 'dark', projects: { '/project': { a: 1 } } });
  expect(fs.readdirSync(path.join(own.path, '.claude/projects'))).toEqual(['project']);
});

test('a link that was left in the private home leads no write or copy outside', () => {
  const box = sandbox();
  const outside = box.folder('outside', { 'projects/p/session-one.jsonl': 'secret' });
  box.write('home/.claude/settings.json', '{}');
  const { own, homes, start } = claudeIn(box);
  fs.symlinkSync(outside, path.join(own.path, '.claude'));
  expect(homes.carry('session-one', 'out')).toBe(false);
  start();
  expect(fs.readdirSync(outside)).toEqual(['projects']);
});
