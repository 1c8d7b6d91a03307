// The runtime's door to recorded changes. What lies behind it is loaded at the first need.
import { canonicalPath, pathKey } from '../../system/fs/paths';
import type { Editor } from '../checkouts/files/editor';
import type { Input, RuntimeEvent, Turn } from '../model';
import type { ChangeTracker, Recording, TrackerOptions } from './changeTracker';
import { hasUnfinishedWork } from './store/layout';
import type { TurnAddress } from './capture/span';

export interface ChangeOptions extends Omit<TrackerOptions, 'emit' | 'log'> {
  editors: Set<Editor>;
}

export class TurnChanges {
  private loading?: Promise<ChangeTracker>;
  private readonly recordings = new Map<string, Recording>();

  constructor(private readonly options: ChangeOptions & TrackerOptions) {
    if (hasUnfinishedWork(options.folder)) void this.tracker();
  }

  tracker(): Promise<ChangeTracker> {
    return (this.loading ??= import('./changeTracker').then(({ ChangeTracker }) => new ChangeTracker(this.options)));
  }

  /** Runs a turn between two snapshots. Its input gains a word on what the user has undone since the last one. */
  async around(
    address: TurnAddress,
    stop: AbortSignal,
    input: Input[],
    run: (input: Input[]) => Promise<Turn>,
  ): Promise<Turn> {
    const recording = await (await this.tracker()).begin(address, stop);
    const [first] = input;
    // An agent would take the note for its command's argument.
    const takesNote = !!first && !(first.type === 'text' && first.text.startsWith('/'));
    const note: Input[] = takesNote && recording.note ? [{ type: 'text', text: `\n\n${recording.note}` }] : [];
    this.recordings.set(address.turnId, recording);
    let turn: Turn | undefined;
    try {
      return (turn = await run([...input, ...note]));
    } finally {
      this.recordings.delete(address.turnId);
      await recording.end(takesNote && turn?.status === 'completed');
    }
  }

  observe(event: RuntimeEvent): void {
    if (event.type === 'deleted') void this.tracker().then(tracker => tracker.forget(event.threadId));
    if (event.type !== 'itemCompleted' || event.item.body.type !== 'toolResult') return;
    for (const { path } of event.item.body.changes ?? []) this.recordings.get(event.item.turnId)?.noteEdited(path);
  }

  /** The user saved this file in a linked editor. */
  noteSaved(file: string): void {
    void this.loading?.then(tracker => tracker.noteSaved(file));
  }

  /** Tells the files whose text is unsaved: those that the caller names, and those in a linked editor. */
  unsavedTest(named: string[]): (file: string) => Promise<boolean> {
    const keys = new Set(named.map(file => pathKey(canonicalPath(file))));
    return async file => keys.has(pathKey(file)) || this.isUnsaved(file);
  }

  /** A window that does not answer may hold anything. */
  private async isUnsaved(file: string): Promise<boolean> {
    const asked = [...this.options.editors].map(editor =>
      editor.document(file).then(
        document => !!document?.dirty,
        () => true,
      ),
    );
    return (await Promise.all(asked)).includes(true);
  }
}
