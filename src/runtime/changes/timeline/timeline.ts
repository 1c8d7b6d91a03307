// One checkout's append-only file of turns and restores. A line that is torn or damaged loses only itself.
import fs from 'node:fs';
import path from 'node:path';
import { ifExists, parseJson } from '../../../system/errors';
import { replaceFile } from '../../../system/fs/jsonFile';
import { makePrivateFolder } from '../../../system/fs/paths';
import type { Edit } from '../model';
import { Refusal } from '../../errors';
import { storedEntry, TIMELINE_VERSION, type Entry } from './entries';
import { ThreadHistory } from './history';

const lineOf = (record: object): string => `${JSON.stringify(record)}\n`;
const HEADER = lineOf({ version: TIMELINE_VERSION });

/** The many turns that touch nothing are recorded only so that a lost one can be told from them. */
const isNews = (entry: Entry): boolean =>
  entry.type === 'turn'
    ? !!entry.failure || entry.edits.length + entry.unrecorded.length + entry.commits.length > 0
    : entry.type !== 'told';

export class Timeline {
  readonly threads = new Map<string, ThreadHistory>();
  /** Whether a line could not be read, which may have held any thread's turn. */
  isDamaged = false;
  /** What the disk refused. It is written with the next entry. */
  private unsaved: Entry[] = [];
  private lead = HEADER;

  constructor(
    private readonly file: string,
    private readonly onChange: (threadId: string) => void,
  ) {
    const text = ifExists(() => fs.readFileSync(file, 'utf8'));
    if (text) this.lead = text.endsWith('\n') ? '' : '\n';
    for (const line of text?.split('\n').filter(Boolean) ?? []) {
      const record = parseJson(line) as (Entry & { version?: unknown }) | undefined;
      if (typeof record?.version === 'number' && record.version > TIMELINE_VERSION)
        throw new Refusal('unreadable', "A newer release recorded this folder's changes. Update to read them.");
      if (record && storedEntry.safeParse(record).success) this.remember(record);
      else if (record?.version !== TIMELINE_VERSION) this.isDamaged = true;
    }
  }

  of(threadId: string): ThreadHistory {
    return this.threads.get(threadId) ?? new ThreadHistory();
  }

  /** Those of all threads' turns that ended after this time, oldest first. */
  editsSince(time: number): Edit[] {
    const turns = [...this.threads.values()].flatMap(history => history.turns).filter(({ endedAt }) => endedAt > time);
    return turns.sort((a, b) => a.endedAt - b.endedAt).flatMap(turn => turn.edits);
  }

  /** If it throws, nothing was added. */
  append(entry: Entry): void {
    this.write([entry], entry.type === 'restore');
  }

  appendDurably(entries: Entry[]): void {
    this.write(entries, true);
  }

  private write(entries: Entry[], flush: boolean): void {
    makePrivateFolder(path.dirname(this.file));
    const size = ifExists(() => fs.statSync(this.file).size) ?? 0;
    const text = (size === 0 ? HEADER : this.lead) + [...this.unsaved, ...entries].map(lineOf).join('');
    try {
      fs.appendFileSync(this.file, text, { mode: 0o600, flush });
    } catch (error) {
      ifExists(() => fs.truncateSync(this.file, size));
      throw error;
    }
    [this.lead, this.unsaved] = ['', []];
    for (const entry of entries) this.announce(entry);
  }

  /** For what has happened whether or not the disk takes it. It throws too. */
  appendOrKeep(entry: Entry): void {
    try {
      this.append(entry);
    } catch (error) {
      this.unsaved.push(entry);
      this.announce(entry);
      throw error;
    }
  }

  /** Removes a deleted thread's entries. False when it had none. */
  forget(threadId: string): boolean {
    if (!this.threads.delete(threadId)) return false;
    this.unsaved = this.unsaved.filter(entry => entry.threadId !== threadId);
    const mark = `"threadId":${JSON.stringify(threadId)}`;
    const lines = ifExists(() => fs.readFileSync(this.file, 'utf8'))?.split('\n') ?? [];
    if (this.threads.size === 0) fs.rmSync(this.file, { force: true });
    else replaceFile(this.file, lines.filter(line => !line.includes(mark)).join('\n'), 'durable');
    return true;
  }

  private announce(entry: Entry): void {
    // A piece of git's output would keep all of that output in memory, and a copy does not.
    this.remember(structuredClone(entry));
    if (isNews(entry)) this.onChange(entry.threadId);
  }

  private remember(entry: Entry): void {
    const history = this.of(entry.threadId);
    this.threads.set(entry.threadId, history);
    history.apply(entry);
  }
}
