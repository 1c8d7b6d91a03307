import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { withReturned, type ChatAddress } from '../../../../state/chatMessages';
import { errorMessage } from '../../../../system/errors';
import type { Log } from '../../../../system/logging/logFile';
import { readStored, writeJsonFile } from '../../../../system/fs/jsonFile';
import { Draft, draftContent, type DraftContent } from './draft';

const FORMAT_VERSION = 2;
/** A draft is rewritten whole, which is too much for each keystroke once it holds an image. */
const SAVE_TYPING_MS = 200;

const draftFile = z.extend(draftContent, { version: z.literal(FORMAT_VERSION) });
/** Version 1 kept every draft in one value of the editor's workspace storage. */
const allDraftsVersion1 = z.object({ version: z.literal(1), entries: z.array(z.tuple([z.string(), draftContent])) });

/** A new thread has a draft in the side bar, and another in each tab. */
const keyOf = ({ root, threadId, tabId }: ChatAddress): string =>
  `${root}\n${threadId ?? (tabId ? `tab ${tabId}` : '')}`;

/**
 * Drafts by thread, a file for each. The editor's own storage is one value for all of a folder's windows,
 * which each of them overwrites.
 */
export class Drafts {
  private readonly loaded = new Map<string, Draft>();
  /** Drafts whose text is still that of their file, each with the messages that went back into it on loading. */
  private readonly untouched = new WeakMap<Draft, string>();
  private readonly timers = new Map<Draft, NodeJS.Timeout>();

  constructor(
    private readonly folder: string,
    private readonly log: Log,
  ) {}

  get(place: ChatAddress): Draft {
    const key = keyOf(place);
    const known = this.loaded.get(key);
    if (known) return known;
    const draft = Object.assign(new Draft(), this.read(key));
    this.loaded.set(key, draft);
    // The window went away while these were being sent.
    this.untouched.set(draft, draft.returnOutgoing({ mayHaveArrived: true }));
    draft.on('change', () => this.save(draft)).on('text', () => this.saveSoon(draft));
    draft.once('text', () => this.untouched.delete(draft)).once('returned', () => this.untouched.delete(draft));
    draft.once('arrived', () => this.untouched.has(draft) && this.untouched.set(draft, ''));
    return draft;
  }

  /** What a page held in this window before a reload. Another window may have written the file since. */
  remember(place: ChatAddress, typed: string): void {
    const draft = this.get(place);
    const returned = this.untouched.get(draft);
    if (returned !== undefined) draft.setText(withReturned(typed, typed.startsWith(returned) ? '' : returned));
  }

  /** A new thread's draft goes with the thread that its first message has created, or into a tab. */
  move(draft: Draft, to: ChatAddress): void {
    const from = this.keyFor(draft);
    if (from !== undefined) this.loaded.delete(from);
    if (to.threadId) draft.choices = undefined;
    this.loaded.set(keyOf(to), draft);
    this.save(draft);
    if (from !== undefined) this.write(from, undefined);
  }

  remove(place: ChatAddress): void {
    this.loaded.get(keyOf(place))?.removeAllListeners();
    this.loaded.delete(keyOf(place));
    this.write(keyOf(place), undefined);
  }

  /** False if any could not be read or written, in which case the old value must be kept. */
  migrate(stored: unknown): boolean {
    const { entries } = allDraftsVersion1.safeParse(stored).data ?? {};
    return !!entries?.map(([key, draft]) => fs.existsSync(this.fileOf(key)) || this.write(key, draft)).every(Boolean);
  }

  dispose(): void {
    for (const draft of this.timers.keys()) this.save(draft);
  }

  private keyFor(draft: Draft): string | undefined {
    return [...this.loaded].find(([, known]) => known === draft)?.[0];
  }

  private fileOf(key: string): string {
    return path.join(this.folder, `${createHash('sha256').update(key).digest('hex').slice(0, 32)}.json`);
  }

  private saveSoon(draft: Draft): void {
    const timer = this.timers.get(draft) ?? setTimeout(() => this.save(draft), SAVE_TYPING_MS);
    this.timers.set(draft, timer);
  }

  private save(draft: Draft): void {
    clearTimeout(this.timers.get(draft));
    this.timers.delete(draft);
    const key = this.keyFor(draft);
    if (key !== undefined) this.write(key, draft.isEmpty && !draft.choices ? undefined : draft);
  }

  private read(key: string): DraftContent | undefined {
    const file = this.fileOf(key);
    try {
      const { kind, value } = readStored(file, draftFile);
      if (kind === 'invalid') throw new Error('It is damaged, or was stored by a newer release.');
      return value;
    } catch (error) {
      this.log(`The draft in ${file} could not be read: ${errorMessage(error)}`);
      return undefined;
    }
  }

  /** A failure must not stop the user from typing or sending. */
  private write(key: string, content: DraftContent | undefined): boolean {
    const file = this.fileOf(key);
    try {
      const { text, attachments, choices, outgoing, unconfirmed } = content ?? {};
      if (content)
        writeJsonFile(file, { version: FORMAT_VERSION, key, text, attachments, choices, outgoing, unconfirmed });
      else fs.rmSync(file, { force: true });
      return true;
    } catch (error) {
      this.log(`A draft could not be saved: ${errorMessage(error)}`);
      return false;
    }
  }
}
