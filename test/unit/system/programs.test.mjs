import { expect, test } from 'vitest';
import { dotcraftFolders, scriptOfShim, windowsProgram } from '../../../src/system/programs';
import { npmShim } from '../../support/npmShim.mjs';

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
