import fs from 'node:fs';
import { vi } from 'vitest';
import { startDotcraftHub } from '../fakes/dotcraftHub.mjs';
import type { openWindow } from './fixtures.mjs';
import { until, type Sandbox } from './sandbox.mjs';

export const hubVersion = (window: ReturnType<typeof openWindow>) => window.session.hub?.status.hubVersion;

export async function dotcraftHub(box: Sandbox, options?: Parameters<typeof startDotcraftHub>[1]) {
  const hub = await startDotcraftHub(box.home, options);
  box.defer(hub.close);
  return hub;
}

/** Resolves once the window has looked for a Hub several more times, which is when it would have acted. */
export async function looksAgain(box: Sandbox) {
  const reads = vi.spyOn(fs, 'readFileSync');
  await until(() => reads.mock.calls.filter(([file]) => file === box.hubLockPath).length >= 10);
  reads.mockRestore();
}
