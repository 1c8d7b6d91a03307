// An AppImage editor runs from a mount that goes when it quits, and its Node with it.
import path from 'node:path';
import { relativeInside } from '../fs/paths';
import type { Environment, Program } from '../process/programs';

/** `--appimage-mount` prints a mount's path, and keeps it until it is killed. AppServers may outlive their Hub there. */
const ON_OWN_MOUNT = `image=$1 node=$2; shift 2
/bin/sh -c 'echo $$; exec "$0" --appimage-mount' "$image" | {
  read -r holder && read -r mount || exit 1
  "$mount/$node" "$@" </dev/null
  status=$?
  while ls -l /proc/[0-9]*/exe 2>/dev/null | grep -qF " $mount/"; do sleep 5; done
  kill "$holder"
  exit $status
}`;

/** The same program, on a mount of its own if it lies in that of the AppImage which `env` names. */
export function outlivingTheEditor(program: Program, { APPIMAGE, APPDIR = '' }: Environment): Program {
  const inside = APPIMAGE && path.basename(APPDIR).startsWith('.mount_') && relativeInside(APPDIR, program.command);
  if (!inside) return program;
  return { ...program, command: '/bin/sh', args: ['-c', ON_OWN_MOUNT, 'sh', APPIMAGE, inside, ...program.args] };
}
