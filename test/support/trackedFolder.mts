import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ChangeTracker } from '../../src/runtime/changes/changeTracker';
import type { WriteChoices } from '../../src/runtime/changes/model';
import type { RevertTarget } from '../../src/runtime/changes/restore/operations';
import { ChangeStore, type StoreOptions } from '../../src/runtime/changes/store/changeStore';
import type { Sandbox } from './sandbox.mjs';
import { gitIn } from './trees.mjs';

const nothingUnsaved = { isUnsaved: async () => false };
type Choices = Partial<WriteChoices>;

/** A folder whose changes are recorded, with the test in the agent's place. */
export class TrackedFolder {
  readonly log: string[] = [];
  readonly root: string;
  readonly git: ReturnType<typeof gitIn>;
  store!: ChangeStore;
  tracker!: ChangeTracker;

  constructor(
    readonly box: Sandbox,
    files = {},
    private readonly options: Partial<StoreOptions> & { name?: string } = {},
  ) {
    this.root = box.folder(options.name ?? 'project', files);
    this.git = gitIn(box, this.root);
    this.restart();
  }

  /** As a new process would find things. */
  restart() {
    const { home, env } = this.box;
    const store = (this.store = new ChangeStore({
      folder: path.join(home, 'changes'),
      home,
      env,
      loginEnvironment: async () => this.options.env ?? env,
      emit: () => {},
      log: line => this.log.push(line),
      ...this.options,
    }));
    this.tracker = new ChangeTracker(store, this.root);
    this.box.defer(() => store.close());
  }

  /** Runs a shell script or a function as a turn, and gives the turn's id. */
  async turn(work: string | (() => unknown), threadId = 'thread_a') {
    const turnId = `turn_${randomUUID()}`;
    const recording = await this.tracker.begin(threadId, turnId, new AbortController().signal);
    await (typeof work === 'string' ? this.sh(work) : work());
    await recording.end(true);
    return turnId;
  }

  sh = (script: string) => execFileSync('sh', ['-ec', script], { cwd: this.root, env: this.box.env, encoding: 'utf8' });
  read = (file: string) => fs.readFileSync(path.join(this.root, file), 'utf8');
  has = (file: string) => fs.existsSync(path.join(this.root, file));
  turns = async (threadId = 'thread_a') => (await this.tracker.list(threadId)).turns;
  undo = ({ turnIds, ...choices }: Choices & { turnIds?: string[] } = {}) =>
    this.tracker.undo('thread_a', turnIds, { ...nothingUnsaved, ...choices });
  redo = (choices?: Choices) => this.tracker.redo('thread_a', { ...nothingUnsaved, ...choices });
  revert = (target: RevertTarget) => this.tracker.revert('thread_a', target, nothingUnsaved);
  stage = (threadId: string, choices?: Choices) => this.tracker.stage(threadId, { ...nothingUnsaved, ...choices });

  /** Both sides of a file as text, in one turn or in the whole thread. */
  async sides(file: string, turnId?: string) {
    const change = (await this.tracker.read('thread_a', turnId)).find(other => other.path === file);
    const text = async (version: string | null) => version && (await this.store.content(version.slice(7))).toString();
    return change && [await text(change.before), await text(change.after)];
  }

  commitAll() {
    this.git('init', '-q');
    this.git('add', '-A');
    this.git('commit', '-qm', 'Start');
    return this;
  }
}
