// The scripts in the manual, run as they are written there.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { findOnPath, inRoot, serverPath } from '../../../../scripts/project.mjs';
import { Project } from '../../../support/cliProject.mjs';
import { sandbox } from '../../../support/fixtures.mjs';
import { startModel, useGemini } from '../../../support/scriptedModel.mjs';

const manual = fs.readFileSync(inRoot('docs/terminal.md'), 'utf8');
const scriptUnder = heading => /```sh\n(.*?)```/s.exec(manual.slice(manual.indexOf(`# ${heading}\n`)))[1];

test('the alert command, the pipe and the CI job work with a real agent', async () => {
  const box = sandbox();
  const model = await startModel(box);
  useGemini(box, model);
  box.program('dotcraft-hub', serverPath);
  fs.symlinkSync(process.execPath, path.join(box.bin, 'node'));
  fs.symlinkSync(findOnPath('npm'), path.join(box.bin, 'npm'));
  box.write('home/.npmrc', 'update-notifier=false\n');
  const scripts = { test: 'grep -q right sum.txt || { echo E42; exit 1; }' };
  const project = new Project(box, { 'package.json': JSON.stringify({ scripts }), 'sum.txt': 'wrong\n' }).commitAll();
  const run = heading => promisify(execFile)('bash', ['-c', scriptUnder(heading)], { cwd: project.root, env: box.env });

  await run('Reach a phone');
  expect(fs.readFileSync(path.join(box.home, 'alerts.log'), 'utf8')).toBe('DotCraft: This is a test.\n');

  model.on('Why did this fail?', ['The sum is wrong.']);
  await run('In a pipe');
  expect(model.lastHistory).toMatch(/Why did this fail\?.*E42/s);
  expect(project.read('why.txt')).toBe('The sum is wrong.\n');

  const edit = { file: path.join(project.root, 'sum.txt'), from: 'wrong', to: 'right' };
  model.on('Make the failing test pass', [{ edit }], [{ run: 'npm test 2>&1 | tail -30' }], ['It passes.']);
  await run('In a CI job');
  expect(JSON.parse(project.read('result.json'))).toMatchObject({ text: 'It passes.', stopReason: 'end_turn' });
  expect(project.read('fix.patch')).toContain('-wrong\n+right\n');
  await expect.poll(() => box.hubs()).toEqual([]);
});
