import fs from 'node:fs';
import { errorCode, parseJson } from '../../system/errors';
import { Refusal } from '../errors';
import {
  scheduledTime,
  type Activity,
  type Item,
  type QueuedMessage,
  type ThreadHeader,
  type ThreadSummary,
  type Turn,
} from './model';
import { storedHeader, storedRecord } from './format';

/** Format 2 adds kinds of records and items to format 1, and changes none. */
const FORMAT_VERSION = 2;
const RETRY_MS = 1000;
const NEWLINE = 0x0a;

export type LogRecord =
  | { version: number; header: ThreadHeader }
  | { change: Partial<ThreadHeader> }
  | { turn: Turn }
  | { item: Item }
  | { queued: QueuedMessage }
  | { dequeued: string };

type SummaryListener = (summary: ThreadSummary) => void;

export type Safety = 'durable' | 'written';

export interface ItemLocation {
  seq: number;
  turnId: string;
  offset: number;
  length: number;
}

export function summaryOf(header: ThreadHeader): ThreadSummary {
  const { id, name, archived, owner, createdAt, lastActiveAt, turnCount, lastTurnStatus, worktree } = header;
  const listed = { id, name, archived, owner, createdAt, lastActiveAt, turnCount, lastTurnStatus, worktree };
  const hasPermissions = header.allowsEdits || header.allowedScopes.length > 0;
  const { readState, check, totals, stayedOut, stage, overlaps, config, queue, sessionIds = [] } = header;
  const sendAt = scheduledTime(queue);
  return {
    ...listed,
    readState,
    check,
    totals,
    stayedOut,
    stage,
    overlaps,
    hasPausedAutomation: header.hasPausedAutomation,
    sessionIds,
    providerId: config.providerId,
    hasPermissions,
    sendAt,
  };
}

/** Of a thread that no process has in memory. A turn that runs nowhere was cut off by the end of a process. */
export const activityAtRest = ({ lastTurnStatus }: Pick<ThreadSummary, 'lastTurnStatus'>): Activity => ({
  waitingOnApproval: false,
  queuePaused: false,
  lastTurnStatus: lastTurnStatus === 'running' ? 'cancelled' : lastTurnStatus,
});

export function storageRefusal(error: unknown): Refusal {
  const code = errorCode(error);
  if (code === 'ENOENT')
    return new Refusal('threadNotFound', 'The file of this thread has been deleted. Start a new thread.');
  const cause =
    code === 'ENOSPC' || code === 'EDQUOT'
      ? 'the disk is full. Free some space'
      : `the disk reported ${code}. Check ~/.craft/dotcraft-hub`;
  return new Refusal('storageFailed', `The thread could not be saved, because ${cause} and try again.`);
}

/** One thread's append-only file. Items stay on disk; only their places are kept in memory. */
export class ThreadLog {
  header!: ThreadHeader;
  readonly turns = new Map<string, Turn>();
  /** In the order in which the items started, which is not the order in which they completed. */
  readonly items: ItemLocation[] = [];
  /** What was shown but that the disk refused. It is written as soon as the disk takes it. */
  private unsaved: LogRecord[] = [];
  private retry?: NodeJS.Timeout;
  private endsMidLine = false;

  private constructor(
    private readonly file: string,
    private readonly onSummary: SummaryListener,
  ) {}

  static create(file: string, onSummary: SummaryListener, header: ThreadHeader, past: LogRecord[]): ThreadLog {
    const log = new ThreadLog(file, onSummary);
    try {
      fs.writeFileSync(file, '', { mode: 0o600, flag: 'wx' });
      log.append([{ version: FORMAT_VERSION, header }, ...past], 'durable');
    } catch (error) {
      fs.rmSync(file, { force: true });
      throw error instanceof Refusal ? error : storageRefusal(error);
    }
    return log;
  }

  static open(file: string, onSummary: SummaryListener): ThreadLog {
    const log = new ThreadLog(file, onSummary);
    const bytes = fs.readFileSync(file);
    for (let offset = 0, end: number; offset < bytes.length; offset = end + 1) {
      end = bytes.indexOf(NEWLINE, offset);
      if (end < 0) end = bytes.length;
      const record = parseJson(bytes.toString('utf8', offset, end).trimStart());
      if (offset === 0) {
        const { version, header } = firstRecord(record);
        log.header = header;
        if (version < FORMAT_VERSION) raiseVersion(file, bytes);
      }
      // A torn record loses only itself.
      else if (storedRecord.safeParse(record).success) log.apply(record as LogRecord, offset, end - offset);
    }
    if (bytes.length === 0) firstRecord(undefined);
    log.endsMidLine = bytes.at(-1) !== NEWLINE;
    log.closeCrashedTurns();
    return log;
  }

  get unsavedItems(): Item[] {
    return this.unsaved.flatMap(record => ('item' in record ? record.item : []));
  }

  get isSaved(): boolean {
    return this.unsaved.length === 0;
  }

  /** Every append survives the process being killed. A durable one also survives a power cut. */
  append(added: LogRecord[], safety: Safety = 'written'): void {
    const records = [...this.unsaved, ...added];
    const lines = records.map(record => `${JSON.stringify(record)}\n`);
    let offset: number;
    try {
      offset = this.write(lines.join(''), safety);
    } catch (error) {
      throw storageRefusal(error);
    }
    this.unsaved = [];
    records.forEach((record, index) => {
      const length = Buffer.byteLength(lines[index] ?? '');
      this.apply(record, offset, length);
      offset += length;
    });
    if (records.some(record => !('item' in record))) this.onSummary(summaryOf(this.header));
  }

  /** For what has already been shown. If the disk refuses it, this throws too, and it is written later. */
  appendOrKeep(record: { item: Item } | { turn: Turn }): void {
    try {
      this.append([record]);
    } catch (error) {
      this.keep(record);
      throw error;
    }
  }

  keep(record: { item: Item } | { turn: Turn }): void {
    if ('turn' in record) this.remember(record.turn);
    this.onSummary(summaryOf(this.header));
    this.unsaved.push(record);
    this.retry ??= setInterval(() => this.catchUp(), RETRY_MS).unref();
  }

  catchUp(): void {
    try {
      if (!this.isSaved) this.append([]);
    } catch (error) {
      if ((error as Refusal).kind === 'storageFailed') return;
      this.unsaved = [];
    }
    clearInterval(this.retry);
    this.retry = undefined;
  }

  private remember(turn: Turn): void {
    this.turns.set(turn.id, turn);
    this.header = {
      ...this.header,
      turnCount: this.turns.size,
      lastTurnStatus: turn.status,
      lastActiveAt: turn.completedAt ?? turn.startedAt,
    };
  }

  read(locations: ItemLocation[]): Item[] {
    const fd = fs.openSync(this.file, 'r');
    try {
      return locations.map(({ offset, length }) => {
        const bytes = Buffer.allocUnsafe(length);
        fs.readSync(fd, bytes, 0, length, offset);
        return (JSON.parse(bytes.toString()) as { item: Item }).item;
      });
    } finally {
      fs.closeSync(fd);
    }
  }

  /** A turn that is stored as running was cut off by the end of a process. */
  private closeCrashedTurns(): void {
    const turns = [...this.turns.values()];
    for (const turn of turns.filter(({ status }) => status === 'running')) {
      // Where its message was lost with it, a resend must not pass for a duplicate.
      const hasMessage = this.items.some(({ turnId }) => turnId === turn.id);
      const clientMessageId = hasMessage ? turn.clientMessageId : undefined;
      this.turns.set(turn.id, { ...turn, status: 'cancelled', clientMessageId });
    }
    if (this.header.lastTurnStatus === 'running') this.header = { ...this.header, lastTurnStatus: 'cancelled' };
  }

  /** All of the text or none of it. Gives the offset at which it starts. */
  private write(text: string, safety: Safety): number {
    const lead = this.endsMidLine ? '\n' : '';
    // The file is never created here: one that has been deleted would come back without its header.
    const fd = fs.openSync(this.file, fs.constants.O_WRONLY | fs.constants.O_APPEND);
    const { size } = fs.fstatSync(fd);
    try {
      this.endsMidLine = true;
      fs.writeFileSync(fd, lead + text);
      if (safety === 'durable') fs.fdatasyncSync(fd);
      this.endsMidLine = false;
      return size + lead.length;
    } catch (error) {
      if (fs.fstatSync(fd).size > size) fs.truncateSync(this.file, size);
      throw error;
    } finally {
      fs.closeSync(fd);
    }
  }

  private apply(record: LogRecord, offset: number, length: number): void {
    if ('header' in record) this.header = record.header;
    else if ('change' in record) this.header = changed(this.header, record.change);
    else if ('turn' in record) this.remember(record.turn);
    else if ('queued' in record) this.header = { ...this.header, queue: [...this.header.queue, record.queued] };
    else if ('dequeued' in record)
      this.header = { ...this.header, queue: this.header.queue.filter(({ id }) => id !== record.dequeued) };
    else if ('item' in record) {
      const { seq, turnId } = record.item;
      this.items.splice(this.items.findLastIndex(other => other.seq < seq) + 1, 0, { seq, turnId, offset, length });
    }
  }
}

/** A log that cannot be written to still opens. */
function raiseVersion(file: string, bytes: Buffer): void {
  const end = bytes.indexOf('1', bytes.indexOf('"version"'));
  try {
    fs.writeFileSync(file, Buffer.concat([bytes.subarray(0, end), Buffer.from(String(FORMAT_VERSION))]), {
      flag: 'r+',
    });
  } catch {
    // Format 1 reads as format 2 does.
  }
}

function changed(header: ThreadHeader, change: Partial<ThreadHeader>): ThreadHeader {
  const sessionIds = change.session && [...new Set(header.sessionIds).add(change.session.sessionId)];
  return { ...header, ...change, ...(sessionIds && { sessionIds }) };
}

function firstRecord(record: unknown): { version: number; header: ThreadHeader } {
  const { version, header } = (record ?? {}) as { version?: unknown; header?: unknown };
  if (typeof version === 'number' && version > FORMAT_VERSION)
    throw new Refusal(
      'unreadable',
      `This thread was stored by a newer release (format ${version}). Update to open it.`,
    );
  const { data } = storedHeader.safeParse(header);
  if (!data || (version !== 1 && version !== FORMAT_VERSION))
    throw new Refusal('unreadable', 'The file of this thread is damaged at its start.');
  return { version, header: data as unknown as ThreadHeader };
}
