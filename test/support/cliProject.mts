import fs from 'node:fs';
import path from 'node:path';
import { setUpWorkspace } from '../../src/system/fs/workspace';
import { until, type Files, type Sandbox } from './sandbox.mjs';
import { gitIn, readTree } from './trees.mjs';

/** A workspace as a user of the command meets it. */
export class Project {
  readonly root: string;
  readonly git: ReturnType<typeof gitIn>;

  constructor(
    readonly box: Sandbox,
    files: Files = {},
    name = 'project',
  ) {
    this.root = box.workspace(name, files);
    setUpWorkspace(this.root);
    this.git = gitIn(box, this.root);
  }

  commitAll() {
    this.git('init', '-q', '--initial-branch=main');
    this.git('add', '-A');
    this.git('commit', '-qm', 'Start');
    return this;
  }

  read = (file: string) => fs.readFileSync(path.join(this.root, file), 'utf8');
  write = (file: string, content = '') => this.box.write(path.join(this.root, file), content);
  files = () => readTree(this.root, name => name === '.git' || name === '.craft');
  cli = (...args: string[]) => this.box.cli(args, { cwd: this.root });

  async json(...args: string[]) {
    const { code, stdout, stderr } = await this.cli(...args, '--json');
    if (code !== 0) throw new Error(stderr);
    return JSON.parse(stdout);
  }

  /** The first request in the inbox, once there is one. */
  waiting = () => until(async () => (await this.json('inbox'))[0]);

  reaches = (threadId: string, state: string) =>
    until(async () =>
      (await this.json('threads')).some(
        (thread: { id: string; state: string }) => thread.id === threadId && thread.state === state,
      ),
    );
}
