import { contentOf, modeOf, MODES, versionOf, type Version } from '../model';
import type { ObjectStore } from '../store/objectStore';

export type Contents = Pick<ObjectStore, 'read' | 'put' | 'mergeText'>;

const pick = <T>(base: T, ours: T, theirs: T): T | undefined =>
  ours === base || ours === theirs ? theirs : theirs === base ? ours : undefined;

/** `ours` with the step from `base` to `theirs` made in it. Undefined when the two clash. */
export async function mergeVersions(
  contents: Contents,
  base: Version,
  ours: Version,
  theirs: Version,
): Promise<Version | undefined> {
  const whole = pick(base, ours, theirs);
  if (whole !== undefined) return whole;
  if (!base || !ours || !theirs || [base, ours, theirs].some(side => modeOf(side) === MODES.link)) return undefined;
  const mode = pick(modeOf(base), modeOf(ours), modeOf(theirs)) ?? modeOf(ours);
  const contentId = pick(contentOf(base), contentOf(ours), contentOf(theirs));
  if (contentId) return versionOf(mode, contentId);
  const read = (side: string): Promise<Buffer> => contents.read(contentOf(side));
  const merged = await contents.mergeText(...(await Promise.all([read(base), read(ours), read(theirs)])));
  return merged && versionOf(mode, await contents.put(merged));
}
