// The sandbox on Linux.
import fs from 'node:fs';
import { attempt } from '../errors';
import { canonicalPath, isFile } from '../fs/paths';
import { readablePlaces, type FilePolicy } from './policy';

/** Named one by one, since projects and sockets lie outside the home too, and a read-only socket still answers. */
const SYSTEM = [
  ...['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32', '/etc', '/opt', '/sys', '/snap'],
  ...['/nix/store', '/nix/var/nix/profiles', '/run/current-system', '/gnu/store', '/home/linuxbrew/.linuxbrew'],
  ...['/var/lib/dpkg', '/var/lib/ca-certificates', '/var/cache/fontconfig'],
];

export function bubblewrapArgs(policy: FilePolicy, cwd: string): string[] {
  const system = SYSTEM.filter(folder => fs.existsSync(folder));
  const bind = (flag: string) => (file: string) => ({ at: file, args: [flag, file, file] });
  // A link stays one, since a script looks for its package around the place where it really lies.
  const show = (at: string): { at: string; args: string[] } =>
    isFile(at) && canonicalPath(at) !== at ? { at, args: ['--symlink', canonicalPath(at), at] } : bind('--ro-bind')(at);
  const mounts = [
    ...['/tmp', '/var/tmp', ...policy.hidden].map(at => ({ at, args: ['--tmpfs', at] })),
    ...readablePlaces(policy, system).map(show),
    ...policy.writable.map(bind('--bind')),
    ...policy.standIns.map(({ folder, at }) => ({ at, args: ['--bind', folder, at] })),
    ...policy.guarded.map(bind('--ro-bind')),
  ];
  return [
    ...['--unshare-all', '--die-with-parent', '--cap-drop', 'ALL', '--dev', '/dev', '--proc', '/proc'],
    // A later mount covers an earlier one, so the outer folders go first.
    ...mounts.sort((a, b) => a.at.length - b.at.length).flatMap(({ args }) => args),
    // A write to these would otherwise seem to succeed, and be lost.
    ...['/', ...policy.hidden].flatMap(folder => ['--remount-ro', folder]),
    ...['--chdir', cwd, '--'],
  ];
}

const INSTALL: [distribution: RegExp, command: string][] = [
  [/fedora|rhel/, 'sudo dnf install bubblewrap'],
  [/arch/, 'sudo pacman -S bubblewrap'],
  [/suse/, 'sudo zypper install bubblewrap'],
  [/alpine/, 'sudo apk add bubblewrap'],
];

const APPARMOR_PROFILE = (program: string): string =>
  `echo 'profile bwrap ${program} flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`;

type Read = (file: string) => string | undefined;
const readSetting: Read = file => attempt(() => fs.readFileSync(file, 'utf8').trim());

export function missingBubblewrap(read = readSetting): string {
  const names = /^ID(_LIKE)?=.*/gm;
  const distribution = read('/etc/os-release')?.match(names)?.join() ?? '';
  const [, command = 'sudo apt install bubblewrap'] = INSTALL.find(([pattern]) => pattern.test(distribution)) ?? [];
  return `The sandbox needs bubblewrap, which is not installed. Install it with: ${command}`;
}

/** The cause and the cure of a start that has failed with this output. */
export function refusedBubblewrap(program: string, output: string, read = readSetting): string {
  const said = `bubblewrap could not start (${output.trim().split('\n')[0]?.replace(/\.$/, '')}).`;
  if (read('/proc/sys/kernel/apparmor_restrict_unprivileged_userns') === '1')
    return `${said} AppArmor forbids it. Allow it with: ${APPARMOR_PROFILE(program)}`;
  if (read('/proc/sys/kernel/unprivileged_userns_clone') === '0')
    return `${said} User namespaces are off. Turn them on with: sudo sysctl kernel.unprivileged_userns_clone=1`;
  if (read('/proc/sys/user/max_user_namespaces') === '0')
    return `${said} User namespaces are off. Turn them on with: sudo sysctl user.max_user_namespaces=15000`;
  if ((read('/.dockerenv') ?? read('/run/.containerenv')) !== undefined)
    return `${said} This container forbids it. Start the container with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`;
  return `${said} It needs version 0.6 or later, and a kernel with user namespaces.`;
}
