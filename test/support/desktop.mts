import { spawn, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { until, type Sandbox } from './sandbox.mjs';

const firstLine = async (stream: Readable) => String((await once(stream, 'data'))[0]).trim();

/** A real notification daemon on a display and a bus of the sandbox's own. Gives what it has shown so far. */
export async function startDesktop(box: Sandbox) {
  const start = (program: string, args: string[], env?: object) =>
    spawn(program, args, { env: { ...box.env, ...env }, stdio: ['ignore', 'pipe', 'ignore'] });
  const config = box.write(
    'bus.conf',
    `<busconfig><type>session</type><listen>unix:path=${box.root}/bus</listen><policy context="default">
      <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`,
  );
  const display = start('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp']);
  // Only when it ends in good order does it take its socket along.
  box.defer(() => display.kill() && once(display, 'exit'));
  const [number, address] = await Promise.all([
    firstLine(display.stdout),
    firstLine(start('dbus-daemon', [`--config-file=${config}`, '--print-address']).stdout),
  ]);
  box.env.DBUS_SESSION_BUS_ADDRESS = address;
  const settings = box.write('dunstrc', '[global]\nmarkup = full\nformat = "%b"\nstack_duplicates = false\n');
  let printed = '';
  start('stdbuf', ['-oL', 'dunst', '-config', settings, '-print'], { DISPLAY: `:${number}` }).stdout.on(
    'data',
    chunk => (printed += chunk),
  );
  const ping = ['--print-reply', '--dest=org.freedesktop.Notifications', '/', 'org.freedesktop.DBus.Peer.Ping'];
  await until(() => execFileSync('dbus-send', ping, { env: box.env, stdio: 'pipe' }));
  return () => [...printed.matchAll(/summary: '(.*)'\n\s*body: '(.*)'\n/g)].map(([, title, body]) => ({ title, body }));
}
