import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SightedDescendants } from '../../../../src/system/process/descendants';

vi.mock('../../../../src/system/process/windowsProcesses', async original => ({
  ...(await original()),
  listWindowsProcesses: async () => [],
}));
vi.mock('node:child_process', async original => ({ ...(await original()), spawnSync: vi.fn(() => ({ status: 1 })) }));

test("where processes cannot be listed, the system's own taskkill is tried, and the root ends even if that fails", async () => {
  const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 60_000)']);
  onTestFinished(() => child.kill());
  await Promise.all([once(child, 'exit'), new SightedDescendants([{ pid: child.pid, seenAt: Date.now() }]).kill()]);
  expect(spawnSync).toHaveBeenCalledExactlyOnceWith(
    expect.stringMatching(/^[A-Z]:\\.*\\System32\\taskkill\.exe$/i),
    ['/PID', String(child.pid), '/T', '/F'],
    expect.objectContaining({ timeout: expect.any(Number) }),
  );
});
