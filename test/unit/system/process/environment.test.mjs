import { expect, test } from 'vitest';
import { sharedEnvironment } from '../../../../src/system/process/environment';

test('what Windows needs survives the allowlist, in any case', () => {
  const needed = { SystemRoot: 'C:\\Windows', Path: 'C:\\', 'ProgramFiles(x86)': 'C:\\P', https_proxy: 'http://proxy' };
  expect(sharedEnvironment({ ...needed, NODE_OPTIONS: '-r x', OPENAI_API_KEY: 'k', PATH_SECRET: 's' })).toEqual(needed);
});

test("a Snap editor's variables give way to the user's own, or go if the user had none", () => {
  const env = {
    XDG_DATA_DIRS: '/snap/code/9/usr/share:/usr/share',
    XDG_DATA_DIRS_VSCODE_SNAP_ORIG: '/usr/share',
    XDG_DATA_HOME: '/home/me/snap/code/9/.local/share',
    XDG_DATA_HOME_VSCODE_SNAP_ORIG: '',
    XDG_RUNTIME_DIR: '/run/user/1',
  };
  expect(sharedEnvironment(env)).toStrictEqual({ XDG_DATA_DIRS: '/usr/share', XDG_RUNTIME_DIR: '/run/user/1' });
});

test("an AppImage's mount is taken out of the search paths", () => {
  const APPDIR = '/tmp/.mount_a';
  const env = {
    APPDIR,
    APPIMAGE: '/a',
    PATH: `${APPDIR}:${APPDIR}/usr/bin:/usr/bin`,
    XDG_DATA_DIRS: `${APPDIR}/usr/share/`,
  };
  expect(sharedEnvironment(env)).toStrictEqual({ PATH: '/usr/bin' });
});
