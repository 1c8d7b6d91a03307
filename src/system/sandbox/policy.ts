import { canonicalPath, relativeInside } from '../fs/paths';

/** What a confined program may do with files, besides reading the system. Every path exists. */
export interface FilePolicy {
  writable: string[];
  readable: string[];
  /** Within what is writable, and yet read-only. */
  guarded: string[];
  /** Folders that are empty but for what the other lists name, also where they lie within the system. */
  hidden: string[];
  /** Writable folders of ours that stand at another path, where the system can do that. */
  standIns: { folder: string; at: string }[];
}

export const isWithin = (file: string, folders: string[]): boolean =>
  folders.some(folder => relativeInside(folder, file) !== undefined);

/** The readable places that no other rule decides, each by its name and by where its links lead. */
export function readablePlaces({ readable, writable, hidden }: FilePolicy, system: string[]): string[] {
  // A link among the writable files may have been made to lead anywhere.
  const trusted = readable.filter(file => !isWithin(file, writable)).flatMap(file => [file, canonicalPath(file)]);
  const kept = [...system];
  const shows = (folder: string, file: string): boolean =>
    isWithin(file, [folder]) && !hidden.some(mask => isWithin(mask, [folder]) && isWithin(file, [mask]));
  for (const file of trusted.sort((a, b) => a.length - b.length)) {
    const revealsHidden = hidden.some(mask => isWithin(mask, [file, canonicalPath(file)]));
    if (!revealsHidden && !isWithin(file, writable) && !kept.some(folder => shows(folder, file))) kept.push(file);
  }
  return kept;
}
