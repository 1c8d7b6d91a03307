// The whole output of one run, in a file that the agent can read.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../system/errors';
import { entriesOf } from '../../system/fs/jsonFile';
import { makePrivateFolder } from '../../system/fs/paths';
import { removeSecrets } from '../../system/logging/secrets';
import { plainOutput } from './failureText';

const MAX_KEPT_LOGS = 20;
const MAX_LOG_LENGTH = 64 * 1024 * 1024;
const MAX_LINE_LENGTH = 1024 * 1024;

export class CheckLog {
  private readonly file: string;
  private openLine = '';
  private length = 0;
  private hasFailed = false;

  constructor(private readonly folder: string) {
    this.file = path.join(folder, `${Date.now()}-${randomUUID().slice(0, 8)}.log`);
  }

  /** A line is written once it has ended, since it may be redrawn until then. */
  write(text: string): void {
    const all = this.openLine + text;
    const end = all.length > MAX_LINE_LENGTH ? all.length : all.lastIndexOf('\n') + 1;
    this.openLine = all.slice(end);
    this.append(all.slice(0, end));
  }

  /** Gives the file, unless it could not be written. */
  keep(): string | undefined {
    this.append(this.openLine);
    if (this.length === 0 || this.hasFailed) return void this.remove();
    for (const old of entriesOf(this.folder).sort().slice(0, -MAX_KEPT_LOGS)) attempt(() => fs.rmSync(old));
    return this.file;
  }

  remove(): void {
    attempt(() => fs.rmSync(this.file));
  }

  private append(lines: string): void {
    if (!lines || this.hasFailed || this.length > MAX_LOG_LENGTH) return;
    const text = removeSecrets(plainOutput(lines));
    try {
      if (this.length === 0) makePrivateFolder(this.folder);
      this.length += text.length;
      fs.appendFileSync(this.file, this.length > MAX_LOG_LENGTH ? `${text}\n[The log was cut off here.]\n` : text);
    } catch {
      this.hasFailed = true;
    }
  }
}
