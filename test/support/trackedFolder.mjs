import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ChangeTracker } from '../../src/runtime/changes/changeTracker';
import { gitIn } from './trees.mjs';

const nothingUnsaved = { isUnsaved: async () => false };

/** A folder whose changes are recorded, with the test in the agent's place. */
export class TrackedFolder {
  events = [];
  log = [];

  constructor(box, files = {}, { name = 'project', ...options } = {}) {
    this.box = box;
    this.root = box.folder(name, files);
    this.store = path.join(box.home, `changes-${randomUUID()}`);
    this.options = options;
    this.git = gitIn(box, this.root);
    this.restart();
  }

  /** As a new process would find things. */
  restart() {
    const tracker = (this.tracker = new ChangeTracker({
      folder: this.store,
      home: this.box.home,
      env: this.box.env,
      loginEnvironment: async () => this.options.env ?? this.box.env,
      emit: event => this.events.push(event),
      log: line => this.log.push(line),
      ...this.options,
    }));
    this.box.defer(() => tracker.close());
  }

  async begin(threadId = 'thread_a') {
    const turnId = `turn_${randomUUID()}`;
    return {
      turnId,
      ...(await this.tracker.begin({ threadId, turnId, root: this.root }, new AbortController().signal)),
    };
  }

  /** Runs a shell script or a function as a turn, and gives the turn's id. */
  async turn(work, threadId) {
    const { turnId, end } = await this.begin(threadId);
    await (typeof work === 'string' ? this.sh(work) : work());
    await end(true);
    return turnId;
  }

  sh = script => execFileSync('sh', ['-ec', script], { cwd: this.root, env: this.box.env, encoding: 'utf8' });
  read = file => fs.readFileSync(path.join(this.root, file), 'utf8');
  has = file => fs.existsSync(path.join(this.root, file));
  turns = async (threadId = 'thread_a') => (await this.tracker.list(threadId)).turns;
  undo = ({ turnIds, ...choices } = {}) => this.tracker.undo('thread_a', turnIds, { ...nothingUnsaved, ...choices });
  redo = choices => this.tracker.redo('thread_a', { ...nothingUnsaved, ...choices });
  revert = target => this.tracker.revert('thread_a', target, nothingUnsaved);
  stage = (threadId, choices) => this.tracker.stage(threadId, this.root, { ...nothingUnsaved, ...choices });

  /** Both sides of a file as text, in one turn or in the whole thread. */
  async sides(file, turnId) {
    const change = (await this.tracker.read('thread_a', turnId)).find(other => other.path === file);
    const text = async version => version && (await this.tracker.content(version.slice(7))).toString();
    return change && [await text(change.before), await text(change.after)];
  }

  commitAll() {
    this.git('init', '-q');
    this.git('add', '-A');
    this.git('commit', '-qm', 'Start');
    return this;
  }
}
