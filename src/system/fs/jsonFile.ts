import fs from 'node:fs';
import path from 'node:path';
import { ifExists, parseJson } from '../errors';
import { makePrivateFolder } from './paths';

/** Undefined when the file is missing or holds no JSON. */
export const readJsonFile = (file: string): unknown => parseJson(ifExists(() => fs.readFileSync(file, 'utf8')) ?? '');

/** A reader finds the old value or the new one, whenever the writer dies. */
export function writeJsonFile(file: string, value: unknown, safety?: 'durable'): void {
  makePrivateFolder(path.dirname(file));
  fs.writeFileSync(`${file}.tmp`, JSON.stringify(value), { mode: 0o600, flush: safety === 'durable' });
  fs.renameSync(`${file}.tmp`, file);
}
