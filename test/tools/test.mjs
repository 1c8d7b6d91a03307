// npm test [SUITE…]: installs what the suites need, runs them, and counts the results.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import {
  chosenAgents,
  chromium,
  codeServer,
  geminiCli,
  hasDesktop,
  installChosenAgents,
  terminalPrograms,
  windowsNode,
} from './programs.mjs';
import { inRoot, packageExtension, root, serverPath } from '../../scripts/project.mjs';

const shared = inRoot('../shared');

function runNode(args, stdio = 'inherit') {
  const result = spawnSync(process.execPath, args, {
    cwd: root,
    stdio: ['ignore', stdio, 'inherit'],
    encoding: 'utf8',
  });
  process.stdout.write(result.stdout ?? '');
  return result;
}

/** A run that fails without naming a test still counts as one failure. */
const counted = (passed, failed, { status }) => ({ passed, failed: failed || Number(status !== 0) });

function vitest(project) {
  const report = inRoot('out', `${project}.json`);
  fs.rmSync(report, { force: true });
  const result = runNode([
    inRoot('node_modules/vitest/vitest.mjs'),
    'run',
    '--project',
    project,
    '--reporter=default',
    '--reporter=json',
    `--outputFile=${report}`,
  ]);
  const { numPassedTests = 0, numTotalTests = 0 } = fs.existsSync(report)
    ? JSON.parse(fs.readFileSync(report, 'utf8'))
    : {};
  return counted(numPassedTests, numTotalTests - numPassedTests, result);
}

function hubCheck() {
  const result = runNode([`${shared}/tools/hub-check.mjs`, process.execPath, serverPath], 'pipe');
  const [, held = 0, total = 0] = /^(\d+) of (\d+) hold/m.exec(result.stdout) ?? [];
  return counted(Number(held), total - held, result);
}

function host() {
  const result = runNode([inRoot('test/tools/hostSuite.mjs')], 'pipe');
  const [, passed = 0, failed = 1] = /host suite: (\d+) ok, (\d+) not ok/.exec(result.stdout) ?? [];
  return counted(Number(passed), Number(failed), result);
}

function windows() {
  const result = runNode([inRoot('test/tools/windowsSuite.mjs')], 'pipe');
  const [, total = 1, passed = 0] = /^# tests (\d+)$.*^# pass (\d+)$/ms.exec(result.stdout) ?? [];
  return counted(Number(passed), total - passed, result);
}

function linux() {
  if (process.platform !== 'linux') throw new Error('it reads /proc, so it needs Linux');
}

/** `needs` installs what it can, and throws for what it cannot. */
const suites = {
  unit: { needs: [], run: () => vitest('unit') },
  process: { needs: [linux, geminiCli, terminalPrograms], run: () => vitest('process') },
  agents: {
    needs: [linux, installChosenAgents],
    run: () => ({ ...vitest('agents'), note: chosenAgents().join(', ') }),
  },
  contract: { reference: true, needs: [linux], run: () => vitest('contract') },
  'hub-check': { reference: true, needs: [linux], run: hubCheck },
  chat: { needs: [linux, chromium], run: () => vitest('chat') },
  windows: { needs: process.platform === 'win32' ? [] : [linux, windowsNode], run: windows },
  host: { needs: hasDesktop() ? [] : [codeServer, chromium], run: host },
  editor: { needs: [linux, codeServer, chromium, geminiCli, terminalPrograms], run: () => vitest('editor') },
};

function runSuite(name) {
  const { reference, needs, run } = suites[name];
  if (reference && !fs.existsSync(shared))
    return { passed: 0, failed: 0, skipped: 'the reference data in ../shared is not there' };
  try {
    for (const need of needs) need();
  } catch (error) {
    return { passed: 0, failed: process.env.CI ? 1 : 0, skipped: error.message };
  }
  console.log(`\n=== ${name} ===`);
  return run();
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites);
const unknown = names.find(name => !Object.hasOwn(suites, name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are: ${Object.keys(suites).join(', ')}.`);
  process.exit(2);
}
packageExtension();
const results = names.map(name => ({ name, ...runSuite(name) }));
const sum = field => results.reduce((total, result) => total + result[field], 0);
console.log();
for (const { name, passed, failed, skipped, note } of results)
  console.log(
    `${name.padEnd(10)} ${skipped ? `!!! NOT RUN: ${skipped}` : `${passed} of ${passed + failed}`}${note ? ` (${note})` : ''}`,
  );
console.log(`\n${sum('passed')} passed, ${sum('failed')} failed`);
process.exitCode = sum('failed') > 0 ? 1 : 0;
