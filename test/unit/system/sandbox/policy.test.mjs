import { expect, test } from 'vitest';
import { proxyFor } from '../../../../src/system/sandbox/addresses';
import { missingBubblewrap, refusedBubblewrap } from '../../../../src/system/sandbox/bubblewrap';
import { findConfiner } from '../../../../src/system/sandbox/enclosure';
import { readablePlaces } from '../../../../src/system/sandbox/policy';
import { registriesIn } from '../../../../src/system/sandbox/registries';
import { seatbeltProfile } from '../../../../src/system/sandbox/seatbelt';
import { withoutSecrets } from '../../../../src/system/sandbox/toolchains';
import { confinedVariables } from '../../../../src/system/sandbox/variables';

const policy = {
  writable: ['/opt/me/a "b"'],
  readable: ['/opt/me/.nvm/bin', '/opt/me/.nvm', '/opt/me', '/', '/opt/tool', '/opt/me/a "b"/bin'],
  guarded: ['/opt/me/a "b"/.git'],
  hidden: ['/opt/me'],
  standIns: [],
};

test('nothing that is readable reveals the home, also where that lies within the system', () =>
  expect(readablePlaces(policy, ['/opt'])).toEqual(['/opt', '/opt/me/.nvm']));

test("Seatbelt's profile ends with the narrowest rules, and quotes its paths", () =>
  expect(seatbeltProfile(policy, [4000]).split('\n').slice(-7)).toEqual([
    '(deny file-read-data (subpath "/opt/me"))',
    '(allow file-read-data (subpath "/opt/tool"))',
    '(allow file-read-data (subpath "/opt/me/.nvm"))',
    '(allow file-read-data file-write* (subpath "/opt/me/a \\"b\\""))',
    '(deny file-write* (subpath "/opt/me/a \\"b\\"/.git"))',
    '(deny network-outbound)',
    '(allow network-outbound (remote ip "localhost:4000"))',
  ]));

test.each([
  [
    { '/proc/sys/kernel/apparmor_restrict_unprivileged_userns': '1' },
    'profile bwrap /usr/bin/bwrap flags=(unconfined)',
  ],
  [{ '/proc/sys/kernel/unprivileged_userns_clone': '0' }, 'sysctl kernel.unprivileged_userns_clone=1'],
  [{ '/proc/sys/user/max_user_namespaces': '0' }, 'sysctl user.max_user_namespaces='],
  [{ '/.dockerenv': '' }, '--security-opt seccomp=unconfined'],
  [{}, 'version 0.6 or later'],
])('a refused start on a machine with %j names its cure', (files, cure) =>
  expect(refusedBubblewrap('/usr/bin/bwrap', 'bwrap: denied\n', file => files[file])).toContain(cure),
);

test('a missing sandbox names what to install', () => {
  expect(missingBubblewrap(() => 'ID=rocky\nID_LIKE="rhel centos"')).toContain('sudo dnf install bubblewrap');
  expect(missingBubblewrap(() => 'ID=ubuntu')).toContain('sudo apt install bubblewrap');
  expect(findConfiner({ PATH: '' }, 'linux').problem).toContain('is not installed');
  expect(findConfiner({}, 'win32').problem).toContain('WSL');
});

test('settings keep their registries, and lose their logins and proxies', () => {
  const settings = [
    '@team:registry=https://npm.example/team\r',
    '//npm.example/:_authToken=SECRET',
    'https-proxy = http://SECRET.example',
    'index-url = https://me:SECRET@pypi.example/simple',
    '  npmAuthToken: SECRET',
    '\textraHeader = Authorization: SECRET',
    '# registry=https://commented.example',
    '<servers>\n<password>SECRET</password>\n</servers><url>https://maven.example</url>',
  ].join('\n');
  expect(withoutSecrets(settings)).not.toContain('SECRET');
  expect(registriesIn(withoutSecrets(settings)).map(({ host }) => host)).toEqual([
    'npm.example',
    'pypi.example',
    'maven.example',
  ]);
});

test('variables that look like secrets are left out unless they are wanted', () => {
  const names =
    'GH_TOKEN AWS_ACCESS_KEY_ID DB_PASS PGPASSWORD SSH_AUTH_SOCK https_proxy OWN_KEY GIT_AUTHOR_NAME PATH KEYMAP';
  const env = { ...Object.fromEntries(names.split(' ').map(name => [name, 'x'])), DB: 'pg://a:b@c' };
  expect(Object.keys(confinedVariables(env, name => name === 'OWN_KEY'))).toEqual([
    'OWN_KEY',
    'GIT_AUTHOR_NAME',
    'PATH',
    'KEYMAP',
  ]);
});

test.each([
  ['far.example', 'http://proxy:8080'],
  ['wiki.corp.example', undefined],
  ['notcorp.example', 'http://proxy:8080'],
  ['localhost', undefined],
])("the user's proxy for %s is %s", (host, proxy) =>
  expect(proxyFor({ HTTPS_PROXY: 'proxy:8080', no_proxy: 'other, .corp.example' }, host, 443, false)).toBe(proxy),
);
