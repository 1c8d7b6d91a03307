// One checkout's recorded changes. Its snapshots and the writes to its files go through one queue.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { errorMessage } from '../../system/errors';
import type { Git } from '../../system/process/git';
import { Refusal } from '../errors';
import { fingerprintOf } from './capture/fingerprint';
import { failureOf } from './capture/recorder';
import { TurnRecorder, type TurnRecording, type TurnStart } from './capture/turnRecorder';
import {
  pathsOf,
  type Author,
  type Change,
  type Delta,
  type Edit,
  type Obstacle,
  type Outcome,
  type Snapshot,
  type WriteChoices,
} from './model';
import { patchOf } from './patch';
import { gitTracesOf, takeBackTraces } from './restore/gitTraces';
import { Journal } from './restore/journal';
import { Merger } from './restore/merge';
import {
  apply,
  checkOut,
  findReturned,
  reverseLast,
  revert,
  undo,
  type RestoreContext,
  type RevertTarget,
  type Writer,
} from './restore/operations';
import { stage } from './restore/stage';
import { WorkTree } from './restore/workTree';
import type { ChangeStore } from './store/changeStore';
import type { ObjectStore } from './store/objectStore';
import { agentNote } from './timeline/agentNote';
import type { RecordedTurn, Reversible } from './timeline/history';
import { listTurns, sharedMarker, type ListedChange, type ListedTurn } from './timeline/listing';
import {
  editsOf,
  isOutside,
  keptTurns,
  latestTurn,
  reasonsOf,
  requireReadable,
  select,
  without,
} from './timeline/selection';
import { sumOf } from './timeline/sum';
import type { Timeline } from './timeline/timeline';

const MAX_REMEMBERED_SUMS = 16;

/** Which turns a request is about: those that it names, or else the latest among all of the thread's. */
export type TurnChoice = { named: string[] } | { latestOf: string[] };

export interface ThreadPatch extends Pick<Outcome, 'meanwhile' | 'withheld'> {
  turnId?: string;
  contentId: string;
  unrecorded: string[];
}

/** The files' fingerprints on each side of a check, what differs, and which of that others are known to have written. */
interface FilesAround {
  before: string;
  after: string;
  changed: Change[];
  byOthers: Set<string>;
}

export class ChangeTracker {
  private readonly queue = pLimit(1);
  private readonly recorder: TurnRecorder;
  private readonly recovered: Promise<void>;
  /** A review asks for the same sum once for each page. */
  private readonly sums = new LRUCache<string, Promise<ListedChange[]>>({ max: MAX_REMEMBERED_SUMS });
  private openTimeline?: Timeline;
  private isPrepared = false;

  constructor(
    readonly store: ChangeStore,
    private readonly root: string,
  ) {
    this.recorder = new TurnRecorder(store, root, this.queue);
    // Turns first, so that an undo that is finished now is not taken for their work.
    void this.inBackground('Recovering turns', () => this.recorder.recover());
    this.recovered = this.inBackground('Recovering an undo', () =>
      store.use(objects => new Journal(objects.folder, objects.blobs(), this.workTree(), this.timeline).recover()),
    );
  }

  get timeline(): Timeline {
    return (this.openTimeline ??= this.store.timeline(this.root));
  }

  /** Makes the next snapshot a quick one. */
  prepare(): void {
    if (!this.isPrepared) void this.inBackground('The first snapshot', () => this.recorder.take());
    this.isPrepared = true;
  }

  snapshot(): Promise<Snapshot> {
    const refuse = (error: unknown): never => {
      throw new Refusal('storageFailed', `${this.root} could not be recorded. ${failureOf(error).message}`);
    };
    return this.queue(() => this.store.use(() => this.recorder.take().catch(refuse)));
  }

  /** Takes a turn's first snapshot. It does not throw. */
  begin(turn: TurnStart): Promise<TurnRecording> {
    this.isPrepared = true;
    return this.recorder.begin(turn);
  }

  fingerprint(snapshot: Snapshot): Promise<string> {
    return this.store.use(objects => fingerprintOf(objects, snapshot));
  }

  /** Runs a check, whose writes are no turn's. `files` is missing where the checkout cannot be recorded. */
  async aroundCheck<T>(work: () => Promise<T>): Promise<{ result: T; files?: FilesAround }> {
    const { result, before, after, byOthers } = await this.recorder.aroundCheck(work);
    if (!before || !after) return { result };
    const ignored = new Set([...before.ignored, ...after.ignored]);
    const changes = await this.store.use(objects => objects.compare(before.tree, after.tree));
    const changed = changes.filter(({ path }) => !ignored.has(path));
    const files = { before: await this.fingerprint(before), after: await this.fingerprint(after), changed, byOthers };
    return { result, files };
  }

  /** Lists what was written between turns with the thread's last turn. */
  noteLaterWrites(threadId: string, written: Change[], author: Author): void {
    const edits = written.map((change): Edit => ({ ...change, author, state: 'applied' }));
    if (edits.length > 0) this.timeline.append({ type: 'later', threadId, edits });
  }

  /** What the agent must hear of undos since its last message, and the ignored files that no other agent may hear of. */
  briefing(threadId: string): { note?: string; ignoredFiles: Set<string> } {
    try {
      const { threads } = this.timeline;
      const edits = [...threads.values()].flatMap(({ turns }) =>
        turns.flatMap(turn => turn.edits.filter(edit => edit.ignored)),
      );
      return {
        note: agentNote(this.timeline.of(threadId).pendingAgentNotes),
        ignoredFiles: new Set(edits.flatMap(pathsOf)),
      };
    } catch {
      return { ignoredFiles: new Set() };
    }
  }

  noteHeard(threadId: string): Promise<void> {
    return this.inBackground('Noting what the agent was told', () =>
      this.timeline.append({ type: 'told', threadId, pending: [] }),
    );
  }

  noteSaved(file: string, unsavedText?: string): void {
    try {
      this.recorder.noteSaved(file, unsavedText);
    } catch (error) {
      this.store.options.log(`A save was not noted: ${errorMessage(error)}`);
    }
  }

  async list(threadId: string): Promise<{ turns: ListedTurn[]; redo?: Reversible }> {
    await this.upToDate(threadId);
    return { turns: listTurns(this.timeline, threadId), redo: this.timeline.of(threadId).redoable.at(-1) };
  }

  /** One turn's own changes, or the sum of all that stand. With `meanwhile`, those of others. */
  async read(threadId: string, turnId?: string, meanwhile = false): Promise<ListedChange[]> {
    await this.recovered;
    const history = this.timeline.of(threadId);
    const key = [threadId, turnId, meanwhile, history.revision, this.store.generation].join();
    const turns = turnId
      ? this.turnsOf(threadId, { named: [turnId] }, 'read').map(requireReadable)
      : keptTurns(history);
    const edits = meanwhile ? editsOf(select(turns).meanwhile) : shownOf(turns, !!turnId);
    if (edits.length === 0) return [];
    const sum = this.sums.get(key) ?? this.store.use(objects => sumOf(objects, edits));
    this.sums.set(key, sum);
    sum.catch(() => this.sums.delete(key));
    return sharedMarker(this.timeline, threadId)(await sum);
  }

  /** What stands of the work of the thread's ended turns, oldest first. */
  ownEdits(threadId: string): Edit[] {
    return shownOf(keptTurns(this.timeline.of(threadId)), false);
  }

  /** The files outside the checkout that the thread has edited, in all its turns or in those after one. */
  editedOutside(threadId: string, afterTurnId?: string): string[] {
    const { turns } = this.timeline.of(threadId);
    const later = turns.slice(turns.findIndex(({ turnId }) => turnId === afterTurnId) + 1);
    return [...new Set(later.flatMap(turn => turn.unrecorded.filter(isOutside)))];
  }

  /** Without `choice`, of the whole thread. */
  async patch(threadId: string, choice?: TurnChoice): Promise<ThreadPatch> {
    await this.upToDate(threadId);
    const turns = choice
      ? this.turnsOf(threadId, choice, 'read').map(requireReadable)
      : keptTurns(this.timeline.of(threadId));
    // The latest turn may have been passed over for changing nothing here.
    const passedOver = choice && 'latestOf' in choice ? this.editedOutside(threadId, turns[0]?.turnId) : [];
    const { bytes, withheld } = await patchOf(this.store, this.root, shownOf(turns, !!choice));
    return {
      turnId: choice && turns[0]?.turnId,
      contentId: this.store.offer(bytes),
      unrecorded: [...new Set([...turns.flatMap(turn => turn.unrecorded), ...passedOver])],
      meanwhile: reasonsOf(select(turns).meanwhile),
      withheld,
    };
  }

  /** Has what changed meanwhile count as the turn's, or no longer. Without `files`, all of it. */
  async include(threadId: string, turnId: string, files: string[] | undefined, included: boolean): Promise<void> {
    await this.recovered;
    const named = new Set(files);
    const revisions = select(this.turnsOf(threadId, { named: [turnId] }, 'read'), true)
      .own.filter(({ edit }) => edit.author !== 'turn' && (!files || named.has(edit.path)))
      .map(({ index }): [string, number, Partial<Edit>] => [turnId, index, { included }]);
    if (revisions.length > 0) this.timeline.append({ type: 'revision', threadId, revisions });
  }

  async undo(threadId: string, choice: TurnChoice, choices: WriteChoices): ReturnType<typeof undo> {
    await this.upToDate(threadId);
    return this.operate(threadId, choices, async context => {
      const turns = this.turnsOf(threadId, choice, choices.all ? 'undoAll' : 'undo');
      const outcome = await undo(context, turns);
      if (outcome.obstacles.length > 0 || choices.isDryRun) return outcome;
      // The files are back whether or not git can be asked.
      const git = await gitTracesOf(context, await this.store.readingGit(this.root), turns).catch(() => undefined);
      return { ...outcome, git };
    });
  }

  async undoInGit(threadId: string, choices: WriteChoices): ReturnType<typeof takeBackTraces> {
    const git = await this.store.userGit(this.root);
    return this.operate(threadId, choices, context => takeBackTraces(context, git));
  }

  redo(threadId: string, choices: WriteChoices): Promise<Outcome> {
    return this.operate(threadId, choices, context => reverseLast(context, 'redo'));
  }

  revert(threadId: string, target: RevertTarget, choices: WriteChoices): Promise<Outcome> {
    return this.operate(threadId, choices, context => revert(context, target));
  }

  /** `git` may name an index of its own. */
  async stage(threadId: string, choices: WriteChoices, git?: Git): Promise<Outcome> {
    const [user] = await Promise.all([git ?? this.store.userGit(this.root), this.upToDate(threadId)]);
    return this.operate(threadId, choices, async context => {
      const { own, meanwhile } = select(keptTurns(context.history), choices.all);
      const outcome = await stage(context, user, editsOf(without(own, choices.keep)));
      return { ...outcome, meanwhile: reasonsOf(meanwhile.filter(({ edit }) => !edit.ignored)) };
    });
  }

  /** Brings another checkout's work in, by three-way merges, all of it or none. */
  apply(threadId: string, deltas: Delta[], choices: WriteChoices): Promise<Outcome> {
    return this.operate(threadId, choices, context => apply(context, deltas));
  }

  /** Writes the files of a branch that moves, all or none. No thread can take that back, and no file is too large for it. */
  checkOut(deltas: Delta[], choices: WriteChoices): Promise<Obstacle[]> {
    const tree = new WorkTree(this.root, Infinity);
    return this.queue(() => this.store.use(store => checkOut(this.writer(store, tree, choices), deltas, choices)));
  }

  undoApply(threadId: string, choices: WriteChoices): Promise<Outcome> {
    return this.operate(threadId, choices, context => reverseLast(context, 'unmerge'));
  }

  async canUndoApply(threadId: string): Promise<boolean> {
    await this.recovered;
    return this.timeline.of(threadId).merges.length > 0;
  }

  private turnsOf(threadId: string, choice: TurnChoice, purpose: Parameters<typeof latestTurn>[1]): RecordedTurn[] {
    const history = this.timeline.of(threadId);
    const latest = 'named' in choice ? undefined : latestTurn(history, purpose);
    const meant =
      'named' in choice ? choice.named : choice.latestOf.slice(choice.latestOf.indexOf(latest?.turnId ?? '') + 1);
    if (this.timeline.isDamaged && meant.some(turnId => !history.turn(turnId)))
      throw new Refusal(
        'unreadable',
        "The record of that turn's changes is damaged. Other turns can still be named one by one.",
      );
    return 'named' in choice ? choice.named.flatMap(turnId => history.turn(turnId) ?? []) : latest ? [latest] : [];
  }

  private async upToDate(threadId: string): Promise<void> {
    await this.recovered;
    const history = this.timeline.of(threadId);
    if (!keptTurns(history).some(turn => turn.edits.some(edit => edit.state === 'absent'))) return;
    const { revision } = history;
    const revisions = await this.store.use(objects =>
      findReturned({ history, merger: new Merger(objects), tree: this.workTree() }),
    );
    if (revisions.length > 0 && history.revision === revision)
      this.timeline.append({ type: 'revision', threadId, revisions });
  }

  /** Runs `action` while nothing else of ours reads or writes the checkout. */
  private operate<T>(
    threadId: string,
    choices: WriteChoices,
    action: (context: RestoreContext) => Promise<T>,
  ): Promise<T> {
    const run = (store: ObjectStore): Promise<T> => {
      const writer = this.writer(store, this.workTree(), choices);
      return action({ ...writer, store, threadId, history: this.timeline.of(threadId), choices });
    };
    return this.queue(() => this.store.use(run));
  }

  private writer(store: ObjectStore, tree: WorkTree, choices: WriteChoices): Writer {
    const { recorder, timeline } = this;
    const merger = new Merger(store);
    const carryOut: Writer['carryOut'] = async intent => {
      // What we write must not pass for the work of another thread's turn.
      if (recorder.isRecording) await recorder.take().catch(() => {});
      await new Journal(store.folder, merger.blobs, tree, timeline).carryOut(intent, choices);
      recorder.noteWrites(intent.writes);
    };
    return { merger, tree, carryOut };
  }

  private workTree(): WorkTree {
    return new WorkTree(this.root, this.store.limits.fileBytes);
  }

  private async inBackground(what: string, task: () => unknown): Promise<void> {
    const release = this.store.hold();
    await this.queue(task).catch((error: unknown) => this.store.options.log(`${what} failed: ${errorMessage(error)}`));
    release();
  }
}

/** A single turn that is undone still shows what it had done. */
function shownOf(turns: RecordedTurn[], isOneTurn: boolean): Edit[] {
  const { own, undone } = select(turns);
  return editsOf(isOneTurn && own.length === 0 ? undone : own);
}
