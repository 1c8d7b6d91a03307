import path from 'node:path';
import { LRUCache } from 'lru-cache';
import type { ToolCall } from '../../../model';
import type { FileSession } from '../../../checkouts/files/fileSession';
import type { Quirks } from '../quirks/quirks';
import { mergeToolCall, type CallUpdate } from './toolCalls';
import { diffsOf, wholeEdits, type ReportedDiff } from './wholeEdits';

const MAX_CLOSED = 1000;

interface Open {
  call: ToolCall;
  diffs: ReportedDiff[];
  /** Undefined until the agent asks. */
  approved?: boolean;
  /** The turn that began it has ended. */
  lingers?: boolean;
}

const isOpen = ({ status }: ToolCall): boolean => status === 'pending' || status === 'running';
const runs = ({ call, approved }: Open): boolean => call.kind === 'command' && approved !== false;

/** The tool calls of a session and its sub-agents, from the first word of each until its end. */
export class TrackedCalls {
  private readonly open = new Map<string, Open>();
  private readonly closed = new LRUCache<string, true>({ max: MAX_CLOSED });

  constructor(
    private readonly cwd: string,
    private readonly files: FileSession,
    private readonly quirks?: Quirks,
  ) {}

  get hasOpenCall(): boolean {
    return [...this.open.values()].some(({ approved, lingers }) => approved !== false && !lingers);
  }

  get hasRunningCommand(): boolean {
    return [...this.open.values()].some(
      open => runs(open) && !open.lingers && (open.approved || open.call.status === 'running'),
    );
  }

  get hasLingeringCommand(): boolean {
    return [...this.open.values()].some(({ lingers }) => lingers);
  }

  wasClosed(id: string): boolean {
    return this.closed.has(id);
  }

  merge(update: CallUpdate, isProposal = false): ToolCall {
    const known = this.open.get(update.toolCallId);
    const call = mergeToolCall(known?.call, update, this.quirks);
    const reported = diffsOf(update);
    // Later diffs are often only fragments. A request's is what will happen, and the first may lack the old text.
    const isBetter =
      isProposal || (known?.approved === undefined && call.edits.every(({ oldText }) => oldText === undefined));
    const diffs = isBetter && reported.length > 0 ? reported : (known?.diffs ?? []);
    if (isProposal || diffs !== known?.diffs) {
      const hasRead = this.files.hasRead.bind(this.files);
      call.edits = wholeEdits(diffs, { cwd: this.cwd, call, kind: update.kind, isProposal, hasRead });
    }
    if (call.edits.length > 0)
      Object.assign(call, {
        paths: call.edits.map(edit => edit.path),
        kind: call.kind === 'other' ? 'edit' : call.kind,
      });
    if (call.cwd) call.cwd = path.resolve(this.cwd, call.cwd);
    if (isOpen(call)) this.open.set(call.id, { ...known, call, diffs });
    else this.close(call.id);
    for (const file of this.quirks?.blindRewrite ? call.paths : []) {
      if (call.kind === 'read' && call.status === 'completed') this.files.noteDiskRead(file);
      if (this.quirks?.blindRewrite?.test(call.id)) this.files.noteRewrite(file, isOpen(call));
    }
    return call;
  }

  /** A call that the agent asks leave for. It counts as refused until it is approved. */
  propose(update: CallUpdate): ToolCall {
    const call = this.merge({ ...update, status: 'pending' }, true);
    Object.assign(this.open.get(call.id) ?? {}, { approved: false, lingers: false });
    for (const edit of call.edits) this.files.notePlanned(edit);
    return call;
  }

  approve({ id, kind, paths }: ToolCall): void {
    Object.assign(this.open.get(id) ?? {}, { approved: true });
    for (const file of kind === 'command' ? [] : paths) this.files.permit(file, kind === 'edit' ? 'write' : 'read');
  }

  forgetOpen(): void {
    for (const [id, { lingers }] of this.open) if (!lingers) this.close(id);
  }

  /** A command that is still running has gone to the background. Other calls were merely never closed. */
  workEnded(): void {
    for (const [id, open] of this.open) {
      if (runs(open) && open.call.status === 'running') open.lingers = true;
      else this.close(id);
    }
  }

  private close(id: string): void {
    this.open.delete(id);
    this.closed.set(id, true);
  }
}
