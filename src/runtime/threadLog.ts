import fs from 'node:fs';
import { errorCode, parseJson } from '../system/errors';
import { Refusal } from './errors';
import type { Item, ThreadHeader, ThreadSummary, Turn } from './model';

const FORMAT_VERSION = 1;
const NEWLINE = 0x0a;

export type LogRecord =
  { version: number; header: ThreadHeader } | { change: Partial<ThreadHeader> } | { turn: Turn } | { item: Item };

export interface ItemLocation {
  seq: number;
  turnId: string;
  offset: number;
  length: number;
}

export function summaryOf({
  id,
  name,
  archived,
  owner,
  createdAt,
  lastActiveAt,
  turnCount,
  lastTurnStatus,
}: ThreadSummary): ThreadSummary {
  return { id, name, archived, owner, createdAt, lastActiveAt, turnCount, lastTurnStatus };
}

export function storageRefusal(error: unknown): Refusal {
  const code = errorCode(error);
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
  private endsMidLine = false;

  private constructor(
    private readonly file: string,
    private readonly summaryFile: string,
  ) {}

  static create(file: string, summaryFile: string, header: ThreadHeader): ThreadLog {
    const log = new ThreadLog(file, summaryFile);
    log.append([{ version: FORMAT_VERSION, header }], 'durable');
    return log;
  }

  static open(file: string, summaryFile: string): ThreadLog {
    const log = new ThreadLog(file, summaryFile);
    const bytes = fs.readFileSync(file);
    for (let offset = 0, end: number; offset < bytes.length; offset = end + 1) {
      end = bytes.indexOf(NEWLINE, offset);
      if (end < 0) end = bytes.length;
      const record = parseJson(bytes.toString('utf8', offset, end).trimStart()) as LogRecord | undefined;
      if (offset === 0) requireKnownFormat(record);
      // A torn record does not parse, and loses only itself.
      if (record && typeof record === 'object') log.apply(record, offset, end - offset);
    }
    if (bytes.length === 0) requireKnownFormat(undefined);
    log.endsMidLine = bytes.at(-1) !== NEWLINE;
    for (const turn of log.turns.values())
      if (turn.status === 'running') log.remember({ ...turn, status: 'cancelled' });
    return log;
  }

  /** Every append survives the process being killed. A durable one also survives a power cut. */
  append(records: LogRecord[], safety: 'durable' | 'written' = 'written'): void {
    const lines = records.map(record => `${JSON.stringify(record)}\n`);
    const lead = this.endsMidLine ? '\n' : '';
    let fd: number | undefined;
    let offset: number;
    try {
      fd = fs.openSync(this.file, 'a', 0o600);
      offset = fs.fstatSync(fd).size + lead.length;
      this.endsMidLine = true;
      fs.writeFileSync(fd, lead + lines.join(''));
      this.endsMidLine = false;
      if (safety === 'durable') fs.fdatasyncSync(fd);
    } catch (error) {
      throw storageRefusal(error);
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
    }
    records.forEach((record, index) => {
      const length = Buffer.byteLength(lines[index] ?? '');
      this.apply(record, offset, length);
      offset += length;
    });
    if (records.some(record => !('item' in record))) this.writeSummary();
  }

  /** Takes note of a turn's state without writing it. */
  remember(turn: Turn): void {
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

  writeSummary(): void {
    try {
      fs.writeFileSync(this.summaryFile, JSON.stringify({ version: FORMAT_VERSION, summary: summaryOf(this.header) }), {
        mode: 0o600,
      });
    } catch {
      // The summary is only a copy. A missing or torn one is rebuilt from the log.
    }
  }

  private apply(record: LogRecord, offset: number, length: number): void {
    if ('header' in record) this.header = record.header;
    else if ('change' in record) this.header = { ...this.header, ...record.change };
    else if ('turn' in record) this.remember(record.turn);
    else if ('item' in record) {
      const { seq, turnId } = record.item;
      this.items.splice(this.items.findLastIndex(other => other.seq < seq) + 1, 0, { seq, turnId, offset, length });
    }
  }
}

function requireKnownFormat(first: LogRecord | undefined): void {
  const version = (first as { version?: unknown } | undefined)?.version;
  if (typeof version !== 'number') throw new Refusal('unreadable', 'The file of this thread is damaged at its start.');
  if (version !== FORMAT_VERSION)
    throw new Refusal(
      'unreadable',
      `This thread was stored by a newer release (format ${version}). Update to open it.`,
    );
}
