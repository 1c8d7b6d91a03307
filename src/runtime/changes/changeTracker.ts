// One checkout's recorded changes. Its snapshots and the writes to its files go through one queue.
import { SerialQueue } from '../../system/async';
import { errorMessage } from '../../system/errors';
import { Refusal } from '../errors';
import { failureOf, Snapshots } from './capture/snapshots';
import { Span } from './capture/span';
import { waitForSnapshot } from './capture/waiting';
import {
  deltasOf,
  type LedgerState,
  type Outcome,
  type RestoreOperation,
  type Snapshot,
  type WriteChoices,
} from './model';
import { Journal } from './restore/journal';
import { redo, revert, undo, type RestoreContext, type RevertTarget, type ThreadContext } from './restore/operations';
import { stage } from './restore/stage';
import { WorkTree } from './restore/workTree';
import type { ChangeStore } from './store/changeStore';
import type { ObjectStore } from './store/objectStore';
import { agentNote } from './timeline/agentNote';
import type { ListedTurn } from './timeline/ledger';
import { marker, type MarkedChange } from './timeline/listing';
import { sumOf } from './timeline/sum';

/** One turn's recording. None of it throws: a turn that cannot be recorded runs all the same. */
export interface Recording {
  /** What the agent must hear of undos since its last message. */
  note?: string;
  noteEdited(file: string): void;
  end(wasNoteHeard: boolean): Promise<void>;
}

export class ChangeTracker {
  private readonly queue = new SerialQueue();
  private readonly snapshots: Snapshots;
  private readonly recovered: Promise<void>;
  private isPrepared = false;

  constructor(
    readonly store: ChangeStore,
    private readonly root: string,
  ) {
    this.snapshots = new Snapshots(store, root);
    this.recovered = this.inBackground('Recovering changes', async () => {
      // Turns first, so that an undo that is finished now is not taken for their work.
      await this.snapshots.recover();
      await store.use(objects => this.journal(objects).recover());
    });
  }

  /** Makes the next snapshot a quick one. */
  prepare(): void {
    if (!this.isPrepared) void this.inBackground('The first snapshot', () => this.snapshots.take());
    this.isPrepared = true;
  }

  snapshot(): Promise<Snapshot> {
    return this.exclusively(() =>
      this.snapshots.take().catch((error: unknown) => {
        throw new Refusal('storageFailed', `${this.root} could not be recorded. ${failureOf(error).message}`);
      }),
    );
  }

  async begin(threadId: string, turnId: string, stop: AbortSignal): Promise<Recording> {
    const { store, snapshots } = this;
    const release = store.hold();
    const span = new Span(store.options.folder, { threadId, turnId, root: this.root });
    snapshots.spans.add(span);
    this.isPrepared = true;
    const opening = this.queue.run(async () => {
      const before = await snapshots.take();
      if (!span.failure && !stop.aborted) span.open(before);
    });
    await this.waitFor(span, opening, stop);
    const pending = this.pendingNotes(threadId);
    return {
      note: agentNote(pending),
      noteEdited: file => span.noteEdited(file),
      end: async wasNoteHeard => {
        const ending = span.before && this.queue.run(() => snapshots.differenceAt(span));
        snapshots.record(span, ending && (await this.waitFor(span, ending)));
        release();
        if (wasNoteHeard && pending.length > 0)
          await this.inBackground('Noting what the agent was told', () =>
            store.ledgers.setState(threadId, { ...store.ledgers.of(threadId).state, untold: [] }),
          );
      },
    };
  }

  /** The user saved this file in a linked editor. */
  noteSaved(file: string): void {
    for (const span of this.snapshots.spans) span.noteSaved(file);
  }

  async list(
    threadId: string,
  ): Promise<{ turns: (Omit<ListedTurn, 'changes'> & { changes: MarkedChange[] })[]; redo?: RestoreOperation }> {
    await this.recovered;
    const { turns, state } = this.store.ledgers.of(threadId);
    const mark = marker(this.store.ledgers, threadId);
    return {
      turns: turns.map(turn => ({ ...turn, changes: mark(turn.changes, [turn]) })),
      redo: state.takebacks.at(-1),
    };
  }

  /** One turn's changes, or the sum of all that stand. */
  async read(threadId: string, turnId?: string): Promise<MarkedChange[]> {
    await this.recovered;
    const { ledgers } = this.store;
    const turns = turnId ? [ledgers.of(threadId).readable(turnId) ?? []].flat() : ledgers.of(threadId).applied;
    return turns[0] ? marker(ledgers, threadId)(await this.store.use(objects => sumOf(objects, turns)), turns) : [];
  }

  async patch(threadId: string, turnId?: string): Promise<{ turnId: string; contentId: string; unrecorded: string[] }> {
    await this.recovered;
    const ledger = this.store.ledgers.of(threadId);
    const id = turnId ?? ledger.latest(() => true)?.turnId ?? '';
    const { changes = [], unrecorded = [] } = ledger.readable(id) ?? {};
    return { turnId: id, unrecorded, contentId: await this.store.use(store => store.patch(changes.flatMap(deltasOf))) };
  }

  undo(threadId: string, turnIds: string[] | undefined, choices: WriteChoices): ReturnType<typeof undo> {
    return this.forThread(threadId, context => undo(context, turnIds, choices));
  }

  redo(threadId: string, choices: WriteChoices): Promise<Outcome> {
    return this.forThread(threadId, context => redo(context, choices));
  }

  revert(threadId: string, target: RevertTarget, choices: WriteChoices): Promise<Outcome> {
    return this.forThread(threadId, context => revert(context, target, choices));
  }

  async stage(threadId: string, choices: WriteChoices): Promise<Outcome> {
    const git = await this.store.userGit(this.root);
    return this.forThread(threadId, ({ store, ledger, tree }) => stage(store, git, tree, ledger.applied, choices));
  }

  /** Runs `action` while nothing else of ours reads or writes the checkout. */
  exclusively<T>(action: (context: RestoreContext) => Promise<T>): Promise<T> {
    return this.queue.run(() =>
      this.store.use(async store => {
        const journal = this.journal(store);
        await journal.recover();
        return action({
          store,
          tree: journal.tree,
          carryOut: intent => {
            const files = intent.writes.map(write => write.path);
            for (const span of this.snapshots.spans) if (span.hasStarted) span.noteOverlap(files, new Set(files));
            return journal.carryOut(intent);
          },
        });
      }),
    );
  }

  private forThread<T>(threadId: string, action: (context: ThreadContext) => Promise<T>): Promise<T> {
    return this.exclusively(context => action({ ...context, threadId, ledger: this.store.ledgers.of(threadId) }));
  }

  /** A failure is noted on the span. */
  private waitFor<T>(span: Span, work: Promise<T>, stop?: AbortSignal): Promise<T | undefined> {
    return waitForSnapshot(work, {
      stop,
      waitMs: this.store.limits.waitMs,
      progress: () => this.snapshots.progress,
      report: count => this.store.options.emit({ type: 'snapshotProgress', threadId: span.address.threadId, ...count }),
    }).catch((error: unknown) => void (span.failure = failureOf(error)));
  }

  private pendingNotes(threadId: string): LedgerState['untold'] {
    try {
      return this.store.ledgers.of(threadId).state.untold;
    } catch {
      return [];
    }
  }

  private async inBackground(what: string, task: () => unknown): Promise<void> {
    const release = this.store.hold();
    await this.queue
      .run(task)
      .catch((error: unknown) => this.store.options.log(`${what} failed: ${errorMessage(error)}`));
    release();
  }

  private journal(objects: ObjectStore): Journal {
    return new Journal(objects, new WorkTree(this.root, this.store.limits.fileBytes), (threadId, state) => {
      this.store.ledgers.setState(threadId, state);
      this.store.changed(threadId);
    });
  }
}
