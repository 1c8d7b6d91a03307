import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const project = (name, timeoutMs, more) => ({
  define: { BUILD: JSON.stringify({ version: '0.0.0-test', id: 'test' }) },
  resolve: { alias: { vscode: fileURLToPath(new URL('test/fakes/vscode.mts', import.meta.url)) } },
  test: {
    name,
    include: [`test/${name}/**/*.test.mjs`],
    testTimeout: timeoutMs,
    hookTimeout: timeoutMs,
    expect: { requireAssertions: name !== 'editor', poll: { timeout: timeoutMs / 2, interval: 25 } },
    ...more,
  },
});

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      // A new worker for each file would take longer than the tests do.
      project('unit', 20_000, { isolate: false, setupFiles: ['test/support/freshModules.mts'] }),
      project('process', 120_000),
      project('disk', 60_000),
      project('agents', 120_000),
      project('contract', 60_000),
      project('chat', 60_000),
      project('editor', 180_000),
    ],
  },
});
