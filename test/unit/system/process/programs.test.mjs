import { expect, test, vi } from 'vitest';
import {
  dotcraftFolders,
  scriptOfShim,
  searchFolders,
  windowsProgram,
  homeIn,
} from '../../../../src/system/process/programs';
import { npmShim } from '../../../support/npmShim.mjs';

test("the script behind npm's shim is found", () => {
  expect(scriptOfShim(npmShim('node_modules\\my agent\\cli.js'))).toBe('node_modules\\my agent\\cli.js');
});

test.each([
  ['passes flags to Node', npmShim('cli.js').replace('"%_prog%" ', '"%_prog%" --flag')],
  ['runs another interpreter', npmShim('cli.sh').replaceAll('node', 'bash')],
  ['runs a native program', '"%dp0%\\node_modules\\agent\\agent.exe"   %*'],
  ['sets up where modules are found', '@SET "NODE_PATH=x"\r\nnode  "%~dp0\\cli.js" %*'],
])('a batch file that %s is left to run itself', (_, text) => {
  expect(scriptOfShim(text)).toBeUndefined();
});

test("a relative SystemRoot cannot lead to the workspace's programs", () => {
  expect(windowsProgram('taskkill', { SYSTEMROOT: '.' })).toBe('C:\\Windows\\System32\\taskkill.exe');
});

test("Desktop's own binary comes before one on PATH", () => {
  expect(dotcraftFolders({ PATH: '/usr/bin' }, '/home/me', 'linux')).toEqual([
    '/opt/DotCraft/resources/bin',
    '/usr/bin',
    '/home/me/.craft/bin',
  ]);
});

test('programs are sought in absolute folders only, spaces and quotes included', () => {
  expect(searchFolders({ Path: '.;"C:\\Program Files\\nodejs";;bin' }, 'win32')).toEqual(['C:\\Program Files\\nodejs']);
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
  (await import('../../../../src/system/process/programs')).spawnProgram(
    { command: 'C:\\My Tools\\dotcraft.cmd', args: ['hub', 'a & b'] },
    { detached: true },
  );
  expect(spawn).toHaveBeenCalledWith('C:\\My Tools\\dotcraft.cmd', ['hub', 'a & b'], {
    env: {},
    windowsHide: true,
    detached: false,
  });
});

test('the home is the one that Node reads on each system', () => {
  const env = { HOME: '/c/git-home', USERPROFILE: 'C:\\Users\\me' };
  expect([homeIn(env, 'win32'), homeIn(env, 'linux')]).toEqual([env.USERPROFILE, env.HOME]);
});
