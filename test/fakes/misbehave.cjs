// Preloaded into the real AppServer, it makes that misbehave as the workspace's `behaviour` file says.
const { spawn } = require('node:child_process');
const fs = require('node:fs');

const behaviours = {
  exit() {
    console.error(
      `${'noise '.repeat(5000)}\nbad config, while holding ${process.env.DOTCRAFT_MANAGED_APPSERVER_WS_TOKEN}`,
    );
    process.exit(3);
  },
  hang: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000),
  dieSoon: () => setTimeout(() => process.kill(process.pid, 'SIGKILL'), 1000),
  noLock: () => delete process.env.DOTCRAFT_MANAGED_APP_SERVER,
  descend: () =>
    spawn('sh', ['-c', '(setsid sleep 600 &); setsid env -i HOME="$HOME" sleep 600 & sleep 600'], {
      detached: true,
      stdio: 'ignore',
    }),
  flood: () => process.on('SIGUSR2', () => process.stdout.on('error', () => {}).write('x'.repeat(17 * 1024 * 1024))),
  deaf() {
    process.exit = () => {};
    setInterval(() => {}, 60_000);
  },
};
if (fs.existsSync('behaviour')) behaviours[fs.readFileSync('behaviour', 'utf8')]();
