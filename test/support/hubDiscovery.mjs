import fs from 'node:fs';
import { vi } from 'vitest';
import { startDotcraftHub } from '../fakes/dotcraftHub.mjs';
import { until } from './sandbox.mjs';

export const hubVersion = window => window.session.hub.status.hubVersion;

export async function dotcraftHub(box, options) {
  const hub = await startDotcraftHub(box.home, options);
  box.defer(hub.close);
  return hub;
}

/** Resolves once the window has looked for a Hub several more times, which is when it would have acted. */
export async function looksAgain(box) {
  const reads = vi.spyOn(fs, 'readFileSync');
  await until(() => reads.mock.calls.filter(([file]) => file === box.hubLockPath).length >= 10);
  reads.mockRestore();
}
