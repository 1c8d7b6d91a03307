import fs from 'node:fs';
import path from 'node:path';

/** What removing these folders would free, as far as it is found in time. A file with another link, as in pnpm's store, stays. */
export async function diskUsage(roots: string[], limitMs: number): Promise<{ bytes: number; isWhole: boolean }> {
  const deadline = Date.now() + limitMs;
  const folders = [...roots];
  let bytes = 0;
  for (let folder = folders.pop(); folder; folder = folders.pop()) {
    if (Date.now() > deadline) return { bytes, isWhole: false };
    const places = (await fs.promises.readdir(folder).catch(() => [])).map(name => path.join(folder, name));
    const stats = await Promise.all(places.map(place => fs.promises.lstat(place).catch(() => undefined)));
    folders.push(...places.filter((_, index) => stats[index]?.isDirectory()));
    bytes += stats.reduce((sum, stat) => sum + (stat?.nlink === 1 ? stat.size : 0), 0);
  }
  return { bytes, isWhole: true };
}
