import fs from 'node:fs';
import { expect, test } from 'vitest';
import { describeAgents } from '../support/agentSuite.mjs';

describeAgents(agent => {
  test('with no editor, a turn breaks a test, is sent the failure, mends it, and one alert says that it passed', async () => {
    const { box, folder, model } = agent;
    const cli = (...args) => box.cli(args, { cwd: folder });
    // Codex replaces whole lines only.
    const line = sum => `exports.sum = (a, b) => ${sum};`;
    const file = agent.write('sum.js', `${line('a + b')}\n`);
    agent.write(
      'sum.test.js',
      "require('node:test')('adds', () => require('assert').equal(require('./sum').sum(1, 2), 3));",
    );
    const alerts = box.write('home/alerts.log', '');
    await cli('alerts', '--command', 'echo "$DOTCRAFT_ALERT_TITLE" >>alerts.log');
    await cli('check', `"${process.execPath}" --test sum.test.js`);
    model.on(
      'Tidy the sum',
      [{ read: file }],
      [{ edit: { file, from: line('a + b'), to: line('a - b') } }],
      ['All done.'],
    );
    model.on("The project's check failed", [{ edit: { file, from: line('a - b'), to: line('b + a') } }], ['Mended.']);

    const { code, stdout } = await cli('run', 'Tidy the sum', '--allow-edits', '--json');
    expect([code, JSON.parse(stdout).check]).toEqual([0, { status: 'passed', exitCode: 0, attempts: 2 }]);
    expect(model.lastHistory).toContain('-1 == 3');
    expect(agent.read('sum.js')).toContain('b + a');
    await expect.poll(() => fs.readFileSync(alerts, 'utf8')).toBe('Turn completed, check passed (project)\n');
  });
});
