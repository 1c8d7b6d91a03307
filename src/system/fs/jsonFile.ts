import fs from 'node:fs';
import path from 'node:path';
import { ifExists, parseJson } from '../errors';
import { makePrivateFolder } from './paths';

/** What a zod schema offers. It checks the format's version too. */
export interface Schema<T> {
  safeParse(value: unknown): { success: true; data: T } | { success: false };
}

/** An invalid file is damaged, or has a format that this release does not know. */
export type Stored<T> = { kind: 'valid'; value: T } | { kind: 'missing' | 'invalid'; value?: undefined };

/** Without a byte order mark. Undefined for a missing file. */
export const readText = (file: string): string | undefined =>
  ifExists(() => new TextDecoder().decode(fs.readFileSync(file)));

export function readStored<T>(file: string, schema: Schema<T>): Stored<T> {
  const text = readText(file);
  if (text === undefined) return { kind: 'missing' };
  const parsed = schema.safeParse(parseJson(text));
  return parsed.success ? { kind: 'valid', value: parsed.data } : { kind: 'invalid' };
}

/** A reader finds the old content or the new, whenever the writer dies. A durable write also survives a power cut. */
export function replaceFile(file: string, content: string | Buffer, safety?: 'durable', mode = 0o600): void {
  const draft = `${file}.${process.pid}.tmp`;
  makePrivateFolder(path.dirname(file));
  try {
    fs.writeFileSync(draft, content, { mode, flush: safety === 'durable' });
    fs.renameSync(draft, file);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

export const writeJsonFile = (file: string, value: unknown, safety?: 'durable'): void =>
  replaceFile(file, JSON.stringify(value), safety);

/** The paths of what a folder holds, or none if it is missing. */
export const entriesOf = (folder: string): string[] =>
  (ifExists(() => fs.readdirSync(folder)) ?? []).map(name => path.join(folder, name));

export const jsonFilesIn = (folder: string): string[] => entriesOf(folder).filter(file => file.endsWith('.json'));
