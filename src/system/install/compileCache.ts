// The first code in dist/server.js and dist/extension.js. The bundle itself follows as a one-line comment, which Node skips
// instead of parsing. Compiled code from an earlier start takes the place of that parse. Node 20 has no such cache of its own,
// and an extension cannot ask Node 22 for one without changing it for every other extension.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import vm from 'node:vm';
import { attempt } from '../errors';

/** By then start-up and the first requests have been compiled. */
const WARM_UP_MS = 3000;

type Bundle = (load: (name: string) => unknown, filename: string, module: { exports: unknown }) => void;

/** `bundleId` names this very code, since V8 checks no more than its length. */
export function runServer(bundleId: string): void {
  // Each of these loads only what it has used before.
  const role = ['hub', 'app-server', 'run'].find(name => name === process.argv[2]) ?? 'client';
  runBundle(path.join(os.homedir(), '.craft', 'dotcraft-hub', 'server', `${bundleId}-${role}`));
}

/** Its compiled code lies in the extension's own folder, and goes with it. Gives the bundle's exports. */
export const runExtension = (bundleId: string): unknown => runBundle(path.join(__dirname, bundleId));

function runBundle(cachePrefix: string): unknown {
  const file = fs.readFileSync(__filename);
  const source = file.toString('latin1', file.lastIndexOf('\n//') + '\n//'.length);
  const cacheFile = `${cachePrefix}-${process.versions.v8}-${process.arch}.compiled`;
  // A cache that cannot be read or written costs time alone.
  const cachedData = attempt(() => fs.readFileSync(cacheFile));
  const script = new vm.Script(source, { filename: __filename, cachedData });
  if (!cachedData || script.cachedDataRejected) keepLater(script, cacheFile);
  const bundled = { exports: {} };
  (script.runInThisContext() as Bundle)(loadExternal, __filename, bundled);
  return bundled.exports;
}

/** Each takes milliseconds to load, and much code imports it without using it. */
const LOADED_AT_FIRST_USE = /^(node:)?(child_process|crypto|https|tls|zlib|(fs|readline)\/promises)$/;

/** Each `import` in a bundle copies a module's own properties, so it is handed an heir that has none. */
function loadExternal(name: string): unknown {
  let exported: unknown;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the name is known only now
  const load = (): unknown => (exported ??= require(name));
  const atFirstUse: ProxyHandler<object> = {
    get: (_, key) => (key === '__esModule' ? undefined : (Reflect.get(load() as object, key) as unknown)),
  };
  const loaded = LOADED_AT_FIRST_USE.test(name) ? new Proxy({}, atFirstUse) : load();
  return typeof loaded === 'object' ? Object.create(loaded) : loaded;
}

function keepLater(script: vm.Script, cacheFile: string): void {
  const keep = (): void =>
    attempt(() => {
      process.off('exit', keep);
      fs.mkdirSync(path.dirname(cacheFile), { recursive: true, mode: 0o700 });
      // V8 trusts what it is given, so a file appears whole or not at all.
      const draft = `${cacheFile}.${process.pid}.tmp`;
      fs.writeFileSync(draft, script.createCachedData());
      fs.renameSync(draft, cacheFile);
    });
  process.on('exit', keep);
  setTimeout(keep, WARM_UP_MS).unref();
}
