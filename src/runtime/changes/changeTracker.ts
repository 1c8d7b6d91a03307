// A workspace's recorded changes. Whatever writes to the store or to a checkout goes through one queue.
import fs from 'node:fs';
import { SerialQueue } from '../../system/async';
import { errorMessage } from '../../system/errors';
import { findGit, Git } from '../../system/process/git';
import type { Log } from '../../system/logging/logFile';
import type { Environment } from '../../system/process/programs';
import { Refusal } from '../errors';
import { agentNote } from './timeline/agentNote';
import { baselineTrees } from '../checkouts/worktrees/baselines';
import { Journal } from './restore/journal';
import { Ledgers, type ListedTurn } from './timeline/ledger';
import { defaultLimits, type SnapshotLimits } from './store/limits';
import { marker, type MarkedChange } from './timeline/listing';
import { deltasOf, SnapshotError, type ChangeEvent, type Outcome, type Takeback, type WriteChoices } from './model';
import { ObjectStore } from './store/objectStore';
import { notePackingDue, tidy } from './store/retention';
import { failureOf, Snapshots } from './capture/snapshots';
import { Span, type TurnAddress } from './capture/span';
import { stage } from './restore/stage';
import { sumOf } from './timeline/sum';
import { redo, revert, undo, type RevertTarget, type Tools, type Workbench } from './restore/takebacks';
import { waitForSnapshot, type Count } from './capture/waiting';
import { WorkTree } from './restore/workTree';

const TIDY_AFTER_MS = 20_000;

export interface TrackerOptions {
  folder: string;
  home: string;
  /** The process's own variables, which are tried first for `git` because they cost nothing. */
  env: Environment;
  loginEnvironment: () => Promise<Environment>;
  limits?: Partial<SnapshotLimits>;
  emit: (event: ChangeEvent & { threadId: string }) => void;
  log: Log;
}

/** One turn's recording. None of it throws: a turn that cannot be recorded runs all the same. */
export interface Recording {
  /** To be put before the turn's message. */
  note?: string;
  noteEdited(file: string): void;
  /** `wasHeard` says that the agent got the note. */
  end(wasHeard: boolean): Promise<void>;
}

export class ChangeTracker {
  private readonly queue = new SerialQueue();
  private readonly limits: SnapshotLimits;
  private readonly ledgers: Ledgers;
  private readonly snapshots: Snapshots;
  private readonly progress = new Map<string, Count>();
  private readonly prepared = new Set<string>();
  private readonly recovered: Promise<void>;
  private opened?: Promise<{ store: ObjectStore; program: string }>;
  private tidyTimer?: NodeJS.Timeout;

  constructor(private readonly options: TrackerOptions) {
    const { folder, log } = options;
    this.limits = { ...defaultLimits, ...options.limits };
    this.ledgers = new Ledgers(folder);
    this.snapshots = new Snapshots({
      folder,
      log,
      ledgers: this.ledgers,
      limits: this.limits,
      store: () => this.store(),
      userGit: async root => Git.forUser((await this.open()).program, root, options.env),
      onProgress: (root, done, total) => this.progress.set(root, { done, total }),
      onRecorded: threadId => this.changed(threadId),
    });
    this.recovered = this.inBackground('Recovering changes', async () => {
      // Turns first, so that an undo that is finished now is not taken for their work.
      await this.snapshots.recover();
      await (await this.journal().catch(() => undefined))?.recover();
    });
  }

  get folder(): string {
    return this.options.folder;
  }

  /** Makes the checkout's next snapshot a quick one. */
  prepare(root: string): void {
    if (this.prepared.has(root)) return;
    this.prepared.add(root);
    void this.inBackground('The first snapshot', () => this.snapshots.take(root));
  }

  async begin(address: TurnAddress, stop: AbortSignal): Promise<Recording> {
    const { threadId, root } = address;
    const span = new Span(this.options.folder, address);
    this.snapshots.spans.add(span);
    this.prepared.add(root);
    const opening = this.queue.run(async () => {
      const before = await this.snapshots.take(root);
      if (!span.failure && !stop.aborted) span.open(before);
    });
    await this.waitFor(span, opening, stop);
    const untold = this.untold(threadId);
    return {
      note: agentNote(untold),
      noteEdited: file => span.noteEdited(file),
      end: async wasHeard => {
        const ending = span.before && this.queue.run(() => this.snapshots.differenceAt(span));
        this.snapshots.record(span, ending && (await this.waitFor(span, ending)));
        if (wasHeard && untold.length > 0) await this.forgetUntold(threadId);
      },
    };
  }

  /** The user saved this file in a linked editor. */
  noteSaved(file: string): void {
    for (const span of this.snapshots.spans) span.noteSaved(file);
  }

  async list(
    threadId: string,
  ): Promise<{ turns: (Omit<ListedTurn, 'changes'> & { changes: MarkedChange[] })[]; redo?: Takeback }> {
    await this.recovered;
    const { turns, state } = this.ledgers.of(threadId);
    const mark = marker(this.ledgers, threadId);
    return {
      turns: turns.map(turn => ({ ...turn, changes: mark(turn.changes, [turn]) })),
      redo: state.takebacks.at(-1),
    };
  }

  /** One turn's changes, or the sum of all that stand. */
  async read(threadId: string, turnId?: string): Promise<MarkedChange[]> {
    await this.recovered;
    const ledger = this.ledgers.of(threadId);
    const turns = turnId ? [ledger.readable(turnId) ?? []].flat() : ledger.applied;
    return turns.length > 0 ? marker(this.ledgers, threadId)(await sumOf(await this.usable(), turns), turns) : [];
  }

  async patch(threadId: string, turnId?: string): Promise<{ turnId: string; contentId: string; unrecorded: string[] }> {
    await this.recovered;
    const ledger = this.ledgers.of(threadId);
    const id = turnId ?? ledger.latest(() => true)?.turnId ?? '';
    const { changes = [], unrecorded = [] } = ledger.readable(id) ?? {};
    return { turnId: id, unrecorded, contentId: await (await this.usable()).patch(changes.flatMap(deltasOf)) };
  }

  async content(contentId: string): Promise<Buffer> {
    return (await this.usable()).read(contentId);
  }

  undo(threadId: string, turnIds: string[] | undefined, choices: WriteChoices): ReturnType<typeof undo> {
    return this.work(threadId, bench => undo(bench, turnIds, choices));
  }

  redo(threadId: string, choices: WriteChoices): Promise<Outcome> {
    return this.work(threadId, bench => redo(bench, choices));
  }

  revert(threadId: string, target: RevertTarget, choices: WriteChoices): Promise<Outcome> {
    return this.work(threadId, bench => revert(bench, target, choices));
  }

  async stage(threadId: string, root: string, choices: WriteChoices): Promise<Outcome> {
    const git = await this.userGit(root);
    return this.work(threadId, ({ store, ledger, workTree }) =>
      stage(store, git, workTree(root), ledger.applied, choices),
    );
  }

  /** Git as the user would run it, with the programs that their filters and hooks need. */
  async userGit(root: string): Promise<Git> {
    await this.usable();
    return Git.forUser((await this.open()).program, root, await this.options.loginEnvironment());
  }

  forget(threadId: string): Promise<void> {
    return this.inBackground('Removing snapshots', () => {
      if (!this.ledgers.remove(threadId)) return;
      notePackingDue(this.options.folder);
      this.tidySoon();
    });
  }

  /** It runs by itself once turns have paused. */
  tidy(): Promise<void> {
    return this.inBackground('Tidying snapshots', async () => {
      const trees = [...this.snapshots.spans].flatMap(span => span.before?.tree ?? []);
      await (await this.journal()).recover();
      const affected = await tidy(
        await this.store(),
        this.ledgers,
        [...trees, ...baselineTrees(this.folder)],
        this.limits,
      );
      for (const threadId of affected) this.options.emit({ type: 'changesUpdated', threadId });
    });
  }

  close(): void {
    clearTimeout(this.tidyTimer);
  }

  private work<T>(threadId: string, action: (bench: Workbench) => Promise<T>): Promise<T> {
    return this.withTools(tools => action({ ...tools, threadId, ledger: this.ledgers.of(threadId) }));
  }

  withTools<T>(action: (tools: Tools) => Promise<T>): Promise<T> {
    return this.queue.run(async () => {
      const [store, journal] = [await this.usable(), await this.journal()];
      await journal.recover();
      return action({
        store,
        snapshot: root =>
          this.snapshots.take(root).catch((error: unknown) => {
            throw new Refusal('storageFailed', `${root} could not be recorded. ${failureOf(error).message}`);
          }),
        workTree: root => new WorkTree(root, this.limits.fileBytes),
        carryOut: intent => {
          const files = intent.writes.map(write => write.path);
          for (const span of this.snapshots.spansIn(intent.root))
            if (span.isOpen) span.noteOverlap(files, new Set(files));
          return journal.carryOut(intent);
        },
      });
    });
  }

  /** A failure is noted on the span. */
  private waitFor<T>(span: Span, work: Promise<T>, stop?: AbortSignal): Promise<T | undefined> {
    const { threadId, root } = span.address;
    return waitForSnapshot(work, {
      stop,
      waitMs: this.limits.waitMs,
      progress: () => this.progress.get(root),
      report: count => this.options.emit({ type: 'snapshotProgress', threadId, ...count }),
    }).catch((error: unknown) => void (span.failure = failureOf(error)));
  }

  private untold(threadId: string): Parameters<typeof agentNote>[0] {
    try {
      return this.ledgers.of(threadId).state.untold;
    } catch {
      return [];
    }
  }

  private forgetUntold(threadId: string): Promise<void> {
    return this.inBackground('Noting what the agent was told', () =>
      this.ledgers.setState(threadId, { ...this.ledgers.of(threadId).state, untold: [] }),
    );
  }

  private changed(threadId: string): void {
    this.options.emit({ type: 'changesUpdated', threadId });
    this.tidySoon();
  }

  private tidySoon(): void {
    clearTimeout(this.tidyTimer);
    const whenQuiet = (): void => (this.snapshots.spans.size > 0 ? this.tidySoon() : void this.tidy());
    this.tidyTimer = setTimeout(whenQuiet, TIDY_AFTER_MS).unref();
  }

  private async inBackground(what: string, task: () => unknown): Promise<void> {
    await this.queue.run(task).catch((error: unknown) => this.options.log(`${what} failed: ${errorMessage(error)}`));
  }

  private async journal(): Promise<Journal> {
    return new Journal(await this.store(), this.limits.fileBytes, (threadId, state) => {
      this.ledgers.setState(threadId, state);
      this.changed(threadId);
    });
  }

  private usable(): Promise<ObjectStore> {
    return this.store().catch((error: unknown) => {
      throw new Refusal('unsupported', failureOf(error).message);
    });
  }

  private async store(): Promise<ObjectStore> {
    return (await this.open()).store;
  }

  /** A failure is not kept, so git is found once it is installed. */
  private open(): Promise<{ store: ObjectStore; program: string }> {
    const { folder, home, env, loginEnvironment } = this.options;
    const attempt = async (): Promise<{ store: ObjectStore; program: string }> => {
      const program = findGit(env, home) ?? findGit(await loginEnvironment(), home);
      if (!program) throw new SnapshotError('noGit', 'Snapshots need the git program, which was not found.');
      return { program, store: new ObjectStore(folder, program, env) };
    };
    // The user may clear our folder at any time.
    if (!fs.existsSync(folder)) this.opened = undefined;
    return (this.opened ??= attempt().catch((error: unknown) => {
      this.opened = undefined;
      throw error;
    }));
  }
}
