import fs from 'node:fs';
import path from 'node:path';
import { errorCode, ifExists, parseJson } from '../system/errors';
import { makePrivateFolder } from '../system/fs/paths';
import { Refusal } from './errors';

const FORMAT_VERSION = 1;

/** A small JSON file that only the user can read, and that is replaced whole or not at all. */
export class PrivateFile<Content extends object> {
  constructor(
    private readonly file: string,
    private readonly empty: Content,
  ) {}

  read(): Content {
    const bytes = ifExists(() => fs.readFileSync(this.file));
    if (!bytes) return this.empty;
    const { version, ...content } = (parseJson(new TextDecoder().decode(bytes)) ?? {}) as { version?: unknown };
    if (version === FORMAT_VERSION) return { ...this.empty, ...content };
    throw new Refusal('unreadable', `${this.file} is damaged, or was stored by a newer release. Update, or delete it.`);
  }

  write(content: Content): void {
    const draft = `${this.file}.${process.pid}.tmp`;
    try {
      makePrivateFolder(path.dirname(this.file));
      fs.writeFileSync(draft, `${JSON.stringify({ version: FORMAT_VERSION, ...content }, null, 2)}\n`, { mode: 0o600 });
      fs.renameSync(draft, this.file);
    } catch (error) {
      fs.rmSync(draft, { force: true });
      throw new Refusal('storageFailed', `${this.file} could not be saved (${errorCode(error)}).`);
    }
  }
}
