// Preloaded into a Hub, and by it into its AppServers. Each notes the size of its heap after a collection.
const childProcess = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const { HEAP_FOLDER, HEAP_EVERY_MS } = process.env;

const { spawn } = childProcess;
childProcess.spawn = (command, args, options) =>
  args.includes('app-server') && command === process.execPath
    ? spawn(command, [...process.execArgv, ...args], {
        ...options,
        env: { ...options.env, HEAP_FOLDER, HEAP_EVERY_MS },
      })
    : spawn(command, args, options);

setInterval(() => {
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  fs.appendFileSync(path.join(HEAP_FOLDER, String(process.pid)), `${(heapUsed + external) / 2 ** 20}\n`);
}, Number(HEAP_EVERY_MS)).unref();
