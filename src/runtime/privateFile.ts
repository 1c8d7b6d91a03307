import { errorCode } from '../system/errors';
import { readStored, writeJsonFile, type Schema } from '../system/fs/jsonFile';
import { Refusal } from './errors';

/** A small file of the user's choices, which only they can read. One that is not valid is never overwritten. */
export class PrivateFile<Content extends object> {
  constructor(
    private readonly file: string,
    private readonly schema: Schema<Content>,
    private readonly empty: Content,
  ) {}

  read(): Content {
    const { kind, value } = readStored(this.file, this.schema);
    if (kind !== 'invalid') return value ?? this.empty;
    throw new Refusal('unreadable', `${this.file} is damaged, or was stored by a newer release. Update, or delete it.`);
  }

  write(content: Content): void {
    try {
      writeJsonFile(this.file, content);
    } catch (error) {
      throw new Refusal('storageFailed', `${this.file} could not be saved (${errorCode(error)}).`);
    }
  }
}
