// Notes when a turn's tool calls could write, and reads the files that they name. `attribution.ts` draws the conclusions.
import fs from 'node:fs';
import path from 'node:path';
import { attempt } from '../../../system/errors';
import { diskSpelling } from '../../../system/fs/letterCase';
import { canonicalPath, relativeInside } from '../../../system/fs/paths';
import type { ProposedEdit, ToolCall } from '../../model';
import type { Author } from '../model';

/** Agents announce a call up to some tens of milliseconds after its first write, and later on a busy machine. */
const EARLY_MS = 500;
const MAX_COMMAND_WORDS = 200;
const MAX_OBSERVED_BYTES = 16 * 1024 * 1024;

/** The time in which one call could write. */
export interface WriteWindow {
  start: number;
  end?: number;
  /** The files that an edit names. Without them it may write any. */
  paths?: string[];
  /** From then on it is a command that is known to run, also while another call waits for the user. */
  runningSince?: number;
  subAgentId?: string;
}

/** When a turn or a check could write. */
export interface WorkTimes {
  windows: WriteWindow[];
  /** When the agent, or one of its sub-agents, waited for the user. */
  waits: { start: number; end?: number; subAgentId?: string }[];
  /** The times are a check's, and no agent's. */
  isCheck?: boolean;
}

/** A file as it was just before or after an edit, or when the user saved it. */
export interface Observation {
  path: string;
  seenAt: number;
  /** Absent where there is no file. */
  file?: { stat: fs.Stats; bytes: Buffer };
  /** `notAnEdit` is what an edit was about to replace. */
  author?: Author | 'notAnEdit';
  /** What the agent says that it replaced, where it wrote before we could look. */
  replaced?: Buffer;
}

export interface MonitorListener {
  observed(observation: Observation): void;
  /** A call that may write any file has begun or ended. */
  windowChanged(isOpen: boolean): void;
  /** Takes a snapshot, and gives its time. */
  checkpoint(): Promise<number>;
}

export const sameText = (a: string | undefined, b: string | undefined): boolean =>
  a?.replace(/^\uFEFF|\r(?=\n)/g, '') === b?.replace(/^\uFEFF|\r(?=\n)/g, '');

export function nameWithin(root: string, file: string): string | undefined {
  const name = relativeInside(root, canonicalPath(path.resolve(root, file)))?.replaceAll(path.sep, '/');
  return name && diskSpelling(root)(name);
}

/** Undefined for what cannot be recorded. */
export function observeFile(root: string, name: string): Observation | undefined {
  return attempt(() => {
    const stat = fs.lstatSync(path.join(root, name), { throwIfNoEntry: false });
    if (stat && (!stat.isFile() || stat.size > MAX_OBSERVED_BYTES)) return undefined;
    return { path: name, seenAt: Date.now(), file: stat && { stat, bytes: fs.readFileSync(path.join(root, name)) } };
  });
}

/** The files in `folder` that a command line names, also from a folder that it names, and that have changed since. */
function writtenIn(folder: string, line: string, since: number): string[] {
  const quoted = [...line.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, double, single]) => double ?? single ?? '');
  const words = [...new Set([...quoted, ...line.split(/[\s;&|<>()='"]+/)])].slice(0, MAX_COMMAND_WORDS);
  const isInside = (file: string): boolean => relativeInside(folder, file) !== undefined;
  const statOf = (file: string): fs.Stats | undefined => attempt(() => fs.statSync(file));
  const named = words.filter(word => path.isAbsolute(word) && isInside(word));
  const within = named
    .filter(name => statOf(name)?.isDirectory())
    .flatMap(base => words.map(word => path.resolve(base, word)));
  return [...named, ...within.filter(isInside)].filter(file => {
    const stat = statOf(file);
    return stat?.isFile() && stat.ctimeMs >= since;
  });
}

export class ToolMonitor implements WorkTimes {
  readonly waits: WorkTimes['waits'] = [];
  /** Files outside the checkout that the agent has edited. */
  readonly outside = new Set<string>();
  private readonly calls = new Map<string | symbol, WriteWindow>();
  private listener?: MonitorListener;
  /** Those that were made before there was a listener. */
  private early: Observation[] = [];
  private readonly startedAt = Date.now();
  private lastWordAt = this.startedAt;

  constructor(
    private readonly root: string,
    /** Where the checkout is a worktree, the agent may stray into this. */
    private readonly workspace = root,
    private readonly earlyMs = EARLY_MS,
  ) {}

  get windows(): WriteWindow[] {
    return [...this.calls.values()];
  }

  /** No tool runs and no request waits. */
  get isThinking(): boolean {
    return [...this.calls.values(), ...this.waits].every(({ end }) => end !== undefined);
  }

  /** Waits that overlap count once. */
  get waitedMs(): number {
    let total = 0;
    let reached = 0;
    for (const { start, end = Date.now() } of this.waits) {
      total += Math.max(0, end - Math.max(start, reached));
      reached = Math.max(reached, end);
    }
    return total;
  }

  listen(listener: MonitorListener): void {
    this.listener = listener;
    for (const observation of this.early.splice(0)) listener.observed(observation);
  }

  spoke(): void {
    this.lastWordAt = Date.now();
  }

  tool({ id, kind, status, paths, edits, command, cwd, subAgent }: ToolCall): void {
    const now = Date.now();
    const known = this.calls.get(id);
    const hasEnded = status === 'completed' || status === 'failed';
    const start = Math.min(now - this.earlyMs, hasEnded ? this.lastWordAt : now);
    this.spoke();
    // Some agents say what a call is only after announcing it.
    if (kind === 'read' || kind === 'search' || kind === 'plan' || kind === 'wait') return void this.calls.delete(id);
    if (known?.end !== undefined) return;
    const window = known ?? { start, subAgentId: subAgent?.id };
    this.calls.set(id, window);
    if (kind === 'command' && status === 'running') window.runningSince ??= window.start;
    const files = kind === 'edit' ? [...new Set([...paths, ...edits.flatMap(edit => edit.movedFrom ?? [])])] : [];
    const named = new Set(window.paths);
    if (files.length > 0) window.paths = [...named];
    for (const file of files) {
      const name = nameWithin(this.root, file);
      if (name === undefined && status === 'completed') this.outside.add(path.resolve(this.root, file));
      if (name === undefined || (named.has(name) && !hasEnded)) continue;
      if (!named.has(name)) window.paths?.push(name);
      this.observeEdit(
        name,
        edits.find(edit => edit.path === file),
        status === 'pending' ? undefined : window.start,
      );
    }
    if (hasEnded && command && this.workspace !== this.root)
      for (const file of writtenIn(this.workspace, `${cwd ?? ''} ${command}`, Math.max(window.start, this.startedAt)))
        if (nameWithin(this.root, file) === undefined) this.outside.add(file);
    // After the observations, since a deletion is dated by when it was seen.
    if (hasEnded) window.end = Date.now();
    if (!window.paths && (!known || hasEnded)) this.listener?.windowChanged(!hasEnded);
  }

  /** The agent writes a file through us, so both sides are seen for certain. */
  async write(file: string, work: () => Promise<void>): Promise<void> {
    const name = nameWithin(this.root, file);
    if (name === undefined) return work().then(() => void this.outside.add(path.resolve(this.root, file)));
    this.report(observeFile(this.root, name), { author: 'notAnEdit' });
    const window: WriteWindow = { start: Date.now(), paths: [name] };
    this.calls.set(Symbol(), window);
    try {
      await work();
      this.report(observeFile(this.root, name), { author: 'turn' });
    } finally {
      window.end = Date.now();
    }
  }

  /** Waiting for the user is not running. A snapshot at each end keeps apart what was written before, during and after. */
  async wait<T>(answer: Promise<T>, goesOn: (reply: T) => boolean, callId = '', subAgentId?: string): Promise<T> {
    const window = this.calls.get(callId);
    const wait: WorkTimes['waits'][number] = { start: Date.now(), subAgentId };
    this.waits.push(wait);
    if (window) Object.assign(window, { start: Number.MAX_SAFE_INTEGER, runningSince: undefined });
    void this.listener?.checkpoint();
    const reply = await answer;
    wait.end = Date.now();
    this.spoke();
    if (!goesOn(reply)) return reply;
    const start = (await this.listener?.checkpoint()) ?? wait.end;
    if (window) Object.assign(window, { start, runningSince: window.paths ? undefined : start });
    this.listener?.windowChanged(true);
    return reply;
  }

  /** Agents leave calls open when a prompt ends. */
  closeAll(): void {
    for (const window of this.calls.values()) window.end ??= Date.now();
  }

  /** Without `since`, the edit has not begun. */
  private observeEdit(name: string, edit: ProposedEdit | undefined, since: number | undefined): void {
    const observation = observeFile(this.root, name);
    const text = observation?.file?.bytes.toString();
    const isPending = since === undefined;
    // A tool empties a file and then fills it, and the old side may have been read from the disk in between.
    const isHalfWritten =
      (observation?.file?.stat.ctimeMs ?? 0) >= (since ?? Infinity) &&
      text !== edit?.newText &&
      edit?.newText?.startsWith(text ?? '');
    if (!edit || isHalfWritten || sameText(edit.oldText, edit.newText)) this.report(observation);
    else if (sameText(text, edit.oldText)) this.report(observation, { author: 'notAnEdit' });
    else if (isPending || !sameText(text, edit.newText)) this.report(observation);
    else {
      // Only where the new side is the whole file, byte for byte, can the old one be taken for that too.
      const replaced = edit.oldText && text && text === edit.newText ? Buffer.from(edit.oldText) : undefined;
      this.report(observation, { author: 'turn', replaced });
    }
  }

  private report(observation: Observation | undefined, more?: Partial<Observation>): void {
    if (!observation) return;
    if (this.listener) this.listener.observed({ ...observation, ...more });
    else this.early.push({ ...observation, ...more });
  }
}
