import { expect, onTestFinished, test, vi } from 'vitest';
import { Git } from '../../../../../src/system/process/git';
import { sandbox } from '../../../../support/fixtures.mjs';
import { TrackedFolder } from '../../../../support/trackedFolder.mjs';

test('rules that changed long before a restart hold after one round', async () => {
  const files = { 'own/.gitignore': '.gitignore\n', 'build/out': 'x\n', 'a.txt': 'a\n' };
  const folder = new TrackedFolder(sandbox(), files);
  await folder.tracker.snapshot();
  folder.sh('echo build/ >.gitignore');
  folder.restart();
  const { now } = Date;
  vi.spyOn(Date, 'now').mockImplementation(() => now() + 60_000);
  const starts = vi.spyOn(Git.prototype, 'start');
  onTestFinished(() => vi.restoreAllMocks());

  const { ignored, unrecorded } = await folder.tracker.snapshot();
  expect(starts.mock.calls.filter(([[verb]]) => verb === 'diff-files')).toHaveLength(1);
  expect(ignored).toEqual(['own/.gitignore']);
  expect(unrecorded.map(([file]) => file)).toEqual(['build/']);
});
