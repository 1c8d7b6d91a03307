// The sandbox on macOS, which has no private network, `/tmp` or process table. It has not been run on a Mac.
import { readablePlaces, type FilePolicy } from './policy';

export const SEATBELT = '/usr/bin/sandbox-exec';

/** Where other people's and other programs' files lie. */
const PRIVATE = ['/Users', '/Volumes', '/private/tmp', '/private/var/folders'];
const DEVICES = '(regex #"^/dev/(null|zero|tty.*|ptmx|fd/.*|dtracehelper)$")';

const rule = (start: string, places: string[]): string[] =>
  places.map(place => `(${start} (subpath "${place.replace(/["\\]/g, '\\$&')}"))`);

/** The last rule that matches decides. Only `ports` of this machine can be reached. */
export function seatbeltProfile(policy: FilePolicy, ports: number[]): string {
  const { writable, guarded, hidden } = policy;
  return [
    '(version 1)',
    '(allow default)',
    // Each of these would have another program act outside.
    '(deny appleevent-send lsopen job-creation signal)',
    '(allow signal (target same-sandbox))',
    '(deny file-write*)',
    `(allow file-write* ${DEVICES})`,
    ...rule('deny file-read-data', [...PRIVATE, ...hidden]),
    ...rule('allow file-read-data', readablePlaces(policy, [])),
    ...rule('allow file-read-data file-write*', writable),
    ...rule('deny file-write*', guarded),
    '(deny network-outbound)',
    ...ports.map(port => `(allow network-outbound (remote ip "localhost:${port}"))`),
  ].join('\n');
}
