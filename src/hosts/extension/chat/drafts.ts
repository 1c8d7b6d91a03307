import type * as vscode from 'vscode';
import type { Outgoing } from '../../../client/threads/sendMessage';
import type { InputPart } from '../../../protocol/threads';

const STORAGE_KEY = 'drafts';
const FORMAT_VERSION = 1;
/** Storage is rewritten whole, which is too slow for each keystroke once it holds an image. */
const SLOW_SAVE_MS = 1000;

export interface Attachment {
  id: string;
  icon: string;
  label: string;
  part: InputPart;
}

export interface Draft {
  text: string;
  attachments: Attachment[];
  /** A send whose reply never came, and the text that it carried. */
  unconfirmed?: { message: Outgoing; text: string; attachmentIds: string[] };
}

/** Unsent messages by thread, kept across reloads. */
export class Drafts implements vscode.Disposable {
  private readonly drafts: Map<string, Draft>;
  private timer?: NodeJS.Timeout;

  constructor(private readonly storage: vscode.Memento) {
    this.drafts = new Map(storage.get<{ entries: [string, Draft][] }>(STORAGE_KEY)?.entries);
  }

  get(key: string): Draft {
    return this.drafts.get(key) ?? { text: '', attachments: [] };
  }

  update(key: string, change: Partial<Draft>): void {
    const draft = { ...this.get(key), ...change };
    if (draft.text || draft.attachments.length > 0) this.drafts.set(key, draft);
    else this.drafts.delete(key);
    const holdsImage = [...this.drafts.values()].some(({ attachments }) =>
      attachments.some(({ part }) => part.type === 'image'),
    );
    if (holdsImage && Object.keys(change).join() === 'text') this.timer ??= setTimeout(() => this.save(), SLOW_SAVE_MS);
    else this.save();
  }

  remove(key: string): void {
    this.update(key, { text: '', attachments: [] });
  }

  dispose(): void {
    if (this.timer) this.save();
  }

  private save(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    void this.storage.update(STORAGE_KEY, { version: FORMAT_VERSION, entries: [...this.drafts] });
  }
}
