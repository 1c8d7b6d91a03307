import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const cache = process.env.DOTCRAFT_TEST_CACHE ?? path.join(os.homedir(), '.cache', 'dotcraft-hub');

/** The path of `entry` in a large program that is installed once, outside the project. */
export function cached(name, entry, install) {
  const folder = path.join(cache, name);
  if (!fs.existsSync(path.join(folder, entry))) {
    console.log(`Installing ${name} into ${cache}`);
    fs.rmSync(folder, { recursive: true, force: true });
    fs.mkdirSync(cache, { recursive: true });
    install(folder);
  }
  return path.join(folder, entry);
}
