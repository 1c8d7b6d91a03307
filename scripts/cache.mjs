import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { findOnPath, run } from './project.mjs';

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

export function fromCondaForge(spec, entry, platform) {
  return cached([...spec.split('='), platform].filter(Boolean).join('-'), entry, folder => {
    const conda = findOnPath('micromamba', 'mamba', 'conda');
    if (!conda || process.platform === 'win32')
      throw new Error(`${spec} comes from conda-forge, which needs micromamba, mamba or conda on Linux or macOS.`);
    const source = ['--override-channels', '--channel', 'conda-forge', ...(platform ? ['--platform', platform] : [])];
    run(conda, ['create', '--yes', '--quiet', '--prefix', folder, ...source, spec]);
  });
}
