import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { ToolCall } from '../../src/runtime/model';
import { ToolMonitor } from '../../src/runtime/changes/capture/toolMonitor';
import { ChangeTracker } from '../../src/runtime/changes/changeTracker';
import type { WriteChoices } from '../../src/runtime/changes/model';
import type { RevertTarget } from '../../src/runtime/changes/restore/operations';
import { ChangeStore, type StoreOptions } from '../../src/runtime/changes/store/changeStore';
import { deferred } from '../../src/system/async';
import { command } from './inProcessServer.mjs';
import { until, type Sandbox } from './sandbox.mjs';
import { gitIn } from './trees.mjs';

const nothingUnsaved = { isUnsaved: async () => false };
type Choices = Partial<WriteChoices> & { all?: boolean };
type Work = string | (() => unknown);

/** Waits until file systems, whose clock lags, can tell what comes next from what came before. */
export async function tick() {
  const now = Date.now();
  await until(() => Date.now() > now + 20, 1000, 5);
}

/** A folder whose changes are recorded, with the test in the agent's place. */
export class TrackedFolder {
  readonly log: string[] = [];
  readonly turnIds: string[] = [];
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

  /** Begins a turn. The test reports the agent's calls to `monitor`. */
  async begin(threadId = 'thread_a', { earlyMs, isUnprompted }: { earlyMs?: number; isUnprompted?: boolean } = {}) {
    const [turnId, monitor] = [`turn_${randomUUID()}`, new ToolMonitor(this.root, this.root, earlyMs)];
    if (threadId === 'thread_a') this.turnIds.push(turnId);
    const { end } = await this.tracker.begin({
      threadId,
      turnId,
      monitor,
      stop: new AbortController().signal,
      isUnprompted,
    });
    /** Runs `work` as one tool call. With `paths` it is an edit, and without them a command. */
    const call = async (work: Work, paths: string[] = [], edits: ToolCall['edits'] = []) => {
      const report = command(randomUUID(), { kind: paths.length > 0 ? 'edit' : 'command', paths, edits });
      monitor.tool({ ...report, status: 'running' });
      await this.run(work);
      monitor.tool({ ...report, status: 'completed' });
    };
    /** Does `work` while a command waits for approval, and then runs that command. */
    const ask = async (work: Work, approved: Work = () => {}) => {
      const [report, answer] = [command(randomUUID()), deferred<void>()];
      monitor.tool(report);
      const waiting = monitor.wait(answer.promise, () => true, report.id);
      await tick();
      await this.run(work);
      await tick();
      answer.resolve();
      await waiting;
      await this.run(approved);
      monitor.tool({ ...report, status: 'completed' });
    };
    return { turnId, monitor, call, ask, end };
  }

  /** Runs a shell script or a function as a turn's one command, and gives the turn's id. */
  async turn(work: Work, threadId?: string) {
    const { turnId, call, end } = await this.begin(threadId);
    await call(work);
    await end();
    return turnId;
  }

  run = async (work: Work) => void (await (typeof work === 'string' ? this.sh(work) : work()));
  sh = (script: string) => execFileSync('sh', ['-ec', script], { cwd: this.root, env: this.box.env, encoding: 'utf8' });
  read = (file: string) => fs.readFileSync(path.join(this.root, file), 'utf8');
  has = (file: string) => fs.existsSync(path.join(this.root, file));
  turns = async (threadId = 'thread_a') => (await this.tracker.list(threadId)).turns;
  undo = ({ turnIds, ...choices }: Choices & { turnIds?: string[] } = {}) =>
    this.tracker.undo('thread_a', turnIds ? { named: turnIds } : { latestOf: this.turnIds }, {
      ...nothingUnsaved,
      ...choices,
    });
  redo = (choices?: Choices) => this.tracker.redo('thread_a', { ...nothingUnsaved, ...choices });
  revert = (target: RevertTarget) => this.tracker.revert('thread_a', target, nothingUnsaved);
  stage = (threadId: string, choices?: Choices) => this.tracker.stage(threadId, { ...nothingUnsaved, ...choices });

  async patch() {
    const { contentId } = await this.tracker.patch('thread_a', { latestOf: this.turnIds });
    return (await this.store.content(contentId)).toString();
  }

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
