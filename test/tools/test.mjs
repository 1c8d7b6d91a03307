// npm test [SUITE…]: installs what the suites need, runs them, and counts the results.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import {
  bubblewrap,
  chosenAgents,
  chromium,
  codeServer,
  direnv,
  fuse,
  geminiCli,
  gitCrypt,
  hasDesktop,
  installChosenAgents,
  recentGit,
  terminalPrograms,
  windowsNode,
} from './programs.mjs';
import { inRoot, packageExtension, root, serverPath } from '../../scripts/project.mjs';

const shared = inRoot('../shared');
const read = file => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');

/** Suites overlap, so each writes to a file of its own, which is printed when it ends. */
async function runNode(name, args) {
  const log = inRoot('out', `${name}.log`);
  const file = fs.openSync(log, 'w');
  const [status] = await once(spawn(process.execPath, args, { cwd: root, stdio: ['ignore', file, file] }), 'exit');
  fs.closeSync(file);
  return { status, output: read(log) };
}

/** A run that fails without naming a test still counts as one failure. */
const counted = (passed, failed, { status, output }) => ({ passed, failed: failed || Number(status !== 0), output });

async function vitest(name) {
  const report = inRoot('out', `${name}.json`);
  fs.rmSync(report, { force: true });
  const flags = ['--project', name, '--reporter=default', '--reporter=json', `--outputFile=${report}`];
  const result = await runNode(name, [inRoot('node_modules/vitest/vitest.mjs'), 'run', ...flags]);
  const { numPassedTests = 0, numTotalTests = 0, testResults = [] } = JSON.parse(read(report) || '{}');
  const failures = testResults
    .flatMap(file => file.assertionResults)
    .filter(({ status }) => status === 'failed')
    .map(({ fullName, failureMessages }) => `FAILED in ${name}: ${fullName}\n${failureMessages.join().slice(0, 1500)}`);
  return { ...counted(numPassedTests, numTotalTests - numPassedTests, result), failures };
}

async function hubCheck(name) {
  const result = await runNode(name, [`${shared}/tools/hub-check.mjs`, process.execPath, serverPath]);
  const [, held = 0, total = 0] = /^(\d+) of (\d+) hold/m.exec(result.output) ?? [];
  return counted(Number(held), total - held, result);
}

async function host(name) {
  const result = await runNode(name, ['--import', 'tsx', inRoot('test/tools/hostSuite.mjs')]);
  const [, passed = 0, failed = 1] = /host suite: (\d+) ok, (\d+) not ok/.exec(result.output) ?? [];
  return counted(Number(passed), Number(failed), result);
}

async function windows(name) {
  const result = await runNode(name, [inRoot('test/tools/windowsSuite.mjs')]);
  const [, total = 1, passed = 0] = /^# tests (\d+)$.*^# pass (\d+)$/ms.exec(result.output) ?? [];
  return counted(Number(passed), total - passed, result);
}

function linux() {
  if (process.platform !== 'linux') throw new Error('it reads /proc, so it needs Linux');
}

/** `needs` installs what it can, and throws for what it cannot. */
const suites = {
  unit: { needs: [], run: vitest },
  process: { needs: [linux, geminiCli, terminalPrograms, gitCrypt, recentGit, direnv, bubblewrap], run: vitest },
  disk: { needs: [linux, fuse], run: vitest },
  agents: { needs: [linux, installChosenAgents, bubblewrap], run: vitest, note: () => chosenAgents().join(', ') },
  contract: { reference: true, needs: [linux], run: vitest },
  'hub-check': { reference: true, needs: [linux], run: hubCheck },
  chat: { needs: [linux, chromium], run: vitest },
  windows: { needs: process.platform === 'win32' ? [] : [linux, windowsNode], run: windows },
  host: { needs: hasDesktop() ? [] : [codeServer, chromium], run: host },
  editor: { needs: [linux, codeServer, chromium, geminiCli, terminalPrograms, bubblewrap], run: vitest },
};

async function runSuite(name) {
  const { reference, needs, run, note } = suites[name];
  if (reference && !fs.existsSync(shared))
    return { passed: 0, failed: 0, skipped: 'the reference data in ../shared is not there' };
  try {
    for (const need of needs) need();
  } catch (error) {
    return { passed: 0, failed: process.env.CI ? 1 : 0, skipped: error.message };
  }
  console.log(`Running ${name}. Its output gathers in out/${name}.log.`);
  const start = performance.now();
  const { output, ...counts } = await run(name);
  console.log(`\n=== ${name} ===\n${output}`);
  return { ...counts, seconds: (performance.now() - start) / 1000, note: note?.() };
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(suites);
const unknown = names.find(name => !Object.hasOwn(suites, name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are: ${Object.keys(suites).join(', ')}.`);
  process.exit(2);
}
packageExtension();
fs.mkdirSync(inRoot('out'), { recursive: true });

// Suites spend much of their time waiting, so two run at once, the longest first. An editor needs a core of its own
// to keep VS Code's timeouts, and its suite has two, so that runs alone.
const queue = names.filter(name => name !== 'editor').sort((a, b) => Number(b === 'agents') - Number(a === 'agents'));
const results = new Map();
async function work() {
  for (let name = queue.shift(); name; name = queue.shift()) results.set(name, await runSuite(name));
}
await Promise.all([work(), work()]);
if (names.includes('editor')) results.set('editor', await runSuite('editor'));

const sum = field => [...results.values()].reduce((total, result) => total + result[field], 0);
// A log's end may be all that its reader gets.
for (const { failures = [] } of results.values()) for (const failure of failures.slice(0, 5)) console.log(failure);
console.log();
for (const name of names) {
  const { passed, failed, skipped, seconds, note } = results.get(name);
  const count = `${passed} of ${passed + failed}`.padEnd(12);
  const outcome = skipped ? `!!! NOT RUN: ${skipped}` : `${count}${seconds.toFixed(0).padStart(4)} s`;
  console.log(`${name.padEnd(10)} ${outcome}${note ? `  (${note})` : ''}`);
}
console.log(`\n${sum('passed')} passed, ${sum('failed')} failed, in ${process.uptime().toFixed(0)} s`);
process.exitCode = sum('failed') > 0 ? 1 : 0;
