import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import vm from 'node:vm';

// The build puts this ahead of everything else in a bundle, so it imports nothing of ours.

/** By then start-up and the first requests have been compiled. */
const WARM_UP_MS = 3000;

interface Chunks {
  /** CommonJS modules, by the name that they import each other with. */
  sources: Record<string, string>;
  entry: string;
  /** Names these very sources, whose compiled code is kept for the next start. */
  cacheName: string;
}

type ChunkFunction = (module: { exports: unknown }, require: (name: string) => unknown, filename: string) => void;

/** Runs a bundle's entry, and compiles each other part only when it is imported. */
export function loadChunks({ sources, entry, cacheName }: Chunks): unknown {
  const cache = new CodeCache(cacheName);
  const modules = new Map<string, { exports: unknown }>();
  const load = (name: string): unknown => {
    if (modules.has(name)) return modules.get(name)?.exports;
    const module = { exports: name in sources ? {} : external(name) };
    modules.set(name, module);
    if (!(name in sources)) return module.exports;
    const cachedData = cache.read(name);
    const script = new vm.Script(`(function (module, require, __filename) {${sources[name]}\n})`, {
      filename: path.join(__filename, name),
      cachedData,
    });
    if (!cachedData || script.cachedDataRejected) cache.keep(name, script);
    (script.runInThisContext() as ChunkFunction)(module, load, __filename);
    return module.exports;
  };
  return load(entry);
}

/** Node's own modules, and `vscode`. Each import copies a module's own properties, so it is handed an heir that has none. */
function external(name: string): unknown {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the name is known only now
  const loaded: unknown = require(name);
  return typeof loaded === 'object' ? Object.create(loaded) : loaded;
}

/** Node 20 has no compile cache, and the one of later versions covers only files. A failure here costs time alone. */
class CodeCache {
  private readonly folder: string;
  private readonly unsaved = new Map<string, vm.Script>();

  constructor(name: string) {
    this.folder = path.join(
      os.homedir(),
      '.craft',
      'dotcraft-hub',
      'server',
      `${name}-${process.versions.v8}-${process.arch}`,
    );
    process.on('exit', () => this.save());
  }

  read(name: string): Buffer | undefined {
    try {
      return fs.readFileSync(path.join(this.folder, name));
    } catch {
      return undefined;
    }
  }

  keep(name: string, script: vm.Script): void {
    if (this.unsaved.size === 0) setTimeout(() => this.save(), WARM_UP_MS).unref();
    this.unsaved.set(name, script);
  }

  private save(): void {
    try {
      for (const [name, script] of this.unsaved) {
        fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
        // V8 trusts what it is given, so a file appears whole or not at all.
        const draft = path.join(this.folder, `${process.pid}.tmp`);
        fs.writeFileSync(draft, script.createCachedData());
        fs.renameSync(draft, path.join(this.folder, name));
      }
    } catch {
      // The next start compiles again.
    }
    this.unsaved.clear();
  }
}
