import fs from 'node:fs';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { describe, expect, test, vi } from 'vitest';
import { isUnencryptedRemote, parseRemoteAddress } from '../../src/client/connection/remoteConnection';
import { parseAgentSettings, AgentsFile } from '../../src/runtime/acp/agentsFile';
import { claim } from '../../src/system/claims';
import { sharedEnvironment } from '../../src/system/environment';
import { fileLog } from '../../src/system/logFile';
import { isLocalRequest } from '../../src/system/loopback';
import { lockingOpenFlags } from '../../src/system/osLock';
import { OutputTail } from '../../src/system/outputTail';
import { pathKey } from '../../src/system/paths';
import { parsePsTable } from '../../src/system/processTable';
import { dotcraftFolders, searchFolders } from '../../src/system/programs';
import { newToken, redact, rememberSecret } from '../../src/system/secrets';
import { setUpWorkspace } from '../../src/system/workspace';
import { startHeartbeat } from '../../src/transport/heartbeat';
import { sandbox } from '../support/fixtures.mjs';

describe('other systems (fault 12)', () => {
  test('drive letters and separators make no second workspace on Windows, and case does elsewhere', () => {
    expect(pathKey('d:/Work/App/', 'win32')).toBe(pathKey('D:\\work\\app', 'win32'));
    expect(pathKey('/Work', 'linux')).not.toBe(pathKey('/work', 'linux'));
  });

  test('programs are sought in absolute folders only, spaces and quotes included', () => {
    expect(searchFolders({ Path: '.;"C:\\Program Files\\nodejs";;bin' }, 'win32')).toEqual([
      'C:\\Program Files\\nodejs',
    ]);
    expect(searchFolders({ PATH: ':.:node_modules/.bin:/usr/bin' }, 'linux')).toEqual(['/usr/bin']);
    expect(dotcraftFolders({ LOCALAPPDATA: 'C:\\Local' }, 'C:\\Me', 'win32')).toEqual([
      'C:\\Local\\Programs\\dotcraft-desktop\\resources\\bin',
      'C:\\Me\\.craft\\bin',
    ]);
    expect(dotcraftFolders({}, '/Users/me', 'darwin')).toContain('/Applications/DotCraft.app/Contents/Resources/bin');
  });

  test('a .cmd shim in a path with spaces is spawned with its arguments apart and no console window', async () => {
    const spawn = vi.fn();
    vi.resetModules();
    vi.doMock('cross-spawn', () => ({ default: spawn }));
    (await import('../../src/system/programs')).spawnProgram(
      { command: 'C:\\My Tools\\dotcraft.cmd', args: ['hub', 'a & b'] },
      { detached: true },
    );
    expect(spawn).toHaveBeenCalledWith('C:\\My Tools\\dotcraft.cmd', ['hub', 'a & b'], {
      env: {},
      windowsHide: true,
      detached: false,
    });
  });

  test('locks use the open flags of each system', () => {
    expect([lockingOpenFlags('shared', 'darwin') & 0x30, lockingOpenFlags('exclusive', 'darwin') & 0x30]).toEqual([
      0x10, 0x20,
    ]);
    expect([lockingOpenFlags('shared', 'win32'), lockingOpenFlags('exclusive', 'win32')]).toEqual([0, 0x10000000]);
  });

  test('the process table is read from ps', () => {
    expect(parsePsTable('  12   1  12 /bin/a b X=1\n 345  12 345 c\n')).toEqual([
      { pid: 12, parent: 1, group: 12, environment: '/bin/a b X=1' },
      { pid: 345, parent: 12, group: 345, environment: 'c' },
    ]);
  });

  test('what Windows needs survives the allowlist, in any case', () => {
    const needed = {
      SystemRoot: 'C:\\Windows',
      Path: 'C:\\',
      'ProgramFiles(x86)': 'C:\\P',
      https_proxy: 'http://proxy',
    };
    expect(sharedEnvironment({ ...needed, NODE_OPTIONS: '-r x', OPENAI_API_KEY: 'k', PATH_SECRET: 's' })).toEqual(
      needed,
    );
  });
});

describe('tokens (fault 24)', () => {
  test.each([
    'ws://h/ws?token=SECRET&x=1',
    'Authorization: bearer SECRET',
    '{"accessToken": "SECRET"}',
    '"{\\"token\\":\\"SECRET\\"}"',
  ])('%s loses its token', text => {
    expect(redact(text)).toBe(text.replace('SECRET', '***'));
  });

  test('a known token goes wherever it stands, percent-encoded too', () => {
    rememberSecret('abc+def/ghi==');
    expect(redact('x abc+def/ghi== y abc%2Bdef%2Fghi%3D%3D')).toBe('x *** y ***');
  });

  test('kept stderr is bounded, and holds no part of a token that was split or cut', async () => {
    const token = newToken();
    for (const padding of [0, 16 * 1024 - 30, 17 * 1024 - 30]) {
      const stream = new PassThrough();
      const tail = new OutputTail(stream);
      for (const chunk of ['界'.repeat(9000), token.slice(0, 20), token.slice(20), '.'.repeat(padding)])
        stream.write(chunk);
      await finished(stream.end());
      expect(tail.text).toMatch(/^[界*.]+$/);
      expect(Buffer.byteLength(tail.text)).toBeLessThanOrEqual(16 * 1024);
    }
  });

  test('the log file is bounded and clean', () => {
    const file = path.join(sandbox().home, 'logs/hub.log');
    const log = fileLog(file, 1000);
    for (let index = 0; index < 200; index++) log(`line ${index} ?token=SECRET`);
    expect(
      fs.readdirSync(path.dirname(file)).map(name => fs.statSync(path.join(path.dirname(file), name)).size < 1100),
    ).toEqual([true, true]);
    expect(fs.readFileSync(file, 'utf8')).toMatch(/line 199 \?token=\*\*\*\n$/);
  });
});

test('only loopback hosts and origins are local', () => {
  const local = [{ host: '127.0.0.1:1' }, { host: '[::1]:1', origin: 'http://localhost:3' }];
  const foreign = [
    {},
    { host: '127.0.0.1.example.com' },
    { host: 'localhost', origin: 'https://example.com' },
    { host: 'localhost', origin: 'null' },
  ];
  expect([...local, ...foreign].filter(isLocalRequest)).toEqual(local);
});

test('a remote address is split from its token, and plain links beyond loopback are noticed', () => {
  expect(parseRemoteAddress(' ws://box:9100?token=a%2Bb ')).toEqual({ address: 'ws://box:9100/ws', token: 'a+b' });
  expect(['http://box', 'box:9100', 'ws://me:pw@box'].map(parseRemoteAddress)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(['ws://box/ws', 'wss://box/ws', 'ws://localhost/ws'].map(isUnencryptedRemote)).toEqual([true, false, false]);
});

test('a claim is won once', () => {
  const { home } = sandbox();
  expect(['a', 'a', 'b'].map(key => claim(home, key))).toEqual([true, false, true]);
});

test("Set Up adds its rule once, after the user's own", () => {
  const folder = sandbox().workspace('project', { '.craft/.gitignore': '\uFEFFmemory/\r\nlogs' });
  setUpWorkspace(folder);
  setUpWorkspace(folder);
  expect(fs.readFileSync(path.join(folder, '.craft/.gitignore'), 'utf8')).toBe(
    '\uFEFFmemory/\r\nlogs\r\nappserver.lock*\r\n',
  );
});

test("a heartbeat reports silence once, and takes a machine's sleep for none (fault 17)", ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const onSilent = vi.fn();
  const heartbeat = startHeartbeat(5000, () => {}, onSilent);
  vi.advanceTimersByTime(10_000);
  vi.setSystemTime(Date.now() + 3_600_000);
  vi.advanceTimersByTime(5000);
  heartbeat.heard();
  vi.advanceTimersByTime(14_999);
  expect(onSilent).not.toHaveBeenCalled();
  vi.advanceTimersByTime(60_000);
  expect(onSilent).toHaveBeenCalledOnce();
});

describe('the agents file', () => {
  test('reads the same with a BOM, CRLF, comments and trailing commas, and keeps the last good settings', () => {
    const box = sandbox();
    const file = new AgentsFile(
      box.write('a.json', '\uFEFF{\r\n// mine\r\n"agents": {"x": {"command": "run", /* later */},},\r\n}'),
    );
    expect(file.read()).toEqual({ settings: { agents: { x: { command: 'run' } } } });
    box.write('a.json', '{\r\n"agents": {\r\n"x" {}}}');
    expect(file.read()).toEqual({
      settings: { agents: { x: { command: 'run' } } },
      error: `${file.path}, line 3: colon expected`,
    });
    fs.rmSync(file.path);
    expect(file.read()).toEqual({ settings: {} });
  });

  test.each([
    ['{"agents": {"x": {\n"command": "a",\n"args": "--acp"}}}', 'line 3: agents.x.args must be of type array'],
    ['{"agents": {\n"x": {}}}', 'line 2: agents.x.command must be of type string'],
    ['[]', 'line 1: the top level must be of type object'],
  ])('names the line and the field of a mistake: %j', (text, message) => {
    expect(() => parseAgentSettings(text)).toThrow(message);
  });
});
