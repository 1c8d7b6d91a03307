// What a checkout adds to the user's login environment: its own ports, and the project's variables from direnv.
import fs from 'node:fs';
import path from 'node:path';
import { errorMessage } from '../../system/errors';
import { relativeInside, withPathMoved, workspaceKey } from '../../system/fs/paths';
import { claimPorts } from '../../system/locks/portBlocks';
import type { Log } from '../../system/logging/logFile';
import { Direnv, nearestEnvrc } from '../../system/process/direnv';
import type { Environment, Program } from '../../system/process/programs';

interface Options {
  workspace: string;
  home: string;
  reaper?: Program;
  log: Log;
}

export interface Additions {
  variables: Environment;
  /** Changes when direnv has loaded anew. */
  stamp?: string;
  /** What is missing, and why. */
  notices: string[];
}

/** With these, a shell that has direnv's hook would unload the variables again. */
const DIRENV_STATE = ['DIRENV_DIR', 'DIRENV_DIFF', 'DIRENV_WATCHES'];

export const variablesMoved = (variables: Environment, from: string, to: string): Environment =>
  Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, value && withPathMoved(value, from, to)]));

/** The top of the checkout's repository, and the place that matches it around the workspace. */
function topsOf(root: string, workspace: string): [own: string, folders: string] {
  const isTop = root === workspace || root === path.dirname(root) || fs.existsSync(path.join(root, '.git'));
  return isTop ? [root, workspace] : topsOf(path.dirname(root), path.dirname(workspace));
}

export class Surroundings {
  private readonly direnv: Direnv;
  private claiming?: Promise<number | undefined>;

  constructor(
    private readonly root: string,
    private readonly options: Options,
  ) {
    this.direnv = new Direnv(options);
  }

  /** What its agents and set-ups start has this variable, by which their servers are found. */
  get marker(): string {
    return `DOTCRAFT_CHECKOUT_${workspaceKey(this.root)}`;
  }

  /** The first of its ten. The folder itself keeps the project's usual ports. */
  async port(): Promise<number | undefined> {
    const { workspace, home, log } = this.options;
    if (this.root === workspace) return undefined;
    return (this.claiming ??= claimPorts(home, this.root).catch((error: unknown) => {
      log(`${this.root} has no ports of its own: ${errorMessage(error)}`);
      return (this.claiming = undefined);
    }));
  }

  async addTo(login: Environment): Promise<Additions> {
    const port = await this.port();
    const own = port ? { PORT: String(port) } : {};
    const { variables, notices } = await this.fromDirenv({ ...login, ...own });
    const kept = Object.entries(variables).filter(([name]) => !DIRENV_STATE.includes(name));
    return { variables: { ...Object.fromEntries(kept), ...own }, stamp: variables.DIRENV_WATCHES, notices };
  }

  /** direnv allows a file by its path, so a worktree's is seldom allowed. It then gets the folder's, with its own paths. */
  private async fromDirenv(base: Environment): Promise<Additions> {
    const { root, direnv } = this;
    const { workspace } = this.options;
    const [top, foldersTop] = topsOf(root, workspace);
    const [own, folders] = [nearestEnvrc(root), nearestEnvrc(workspace)];
    const hasOwn = own && root !== workspace && relativeInside(top, own);
    let missing: string | undefined;
    for (const file of [hasOwn ? own : undefined, folders].filter(one => one !== undefined)) {
      const loaded = await direnv.load(file, base);
      if (loaded === 'failed') missing = file;
      else return { variables: file === folders ? variablesMoved(loaded, foldersTop, top) : loaded, notices: [] };
    }
    const notice = `The variables of ${missing} are missing, because direnv does not allow it or it fails. If you trust it, run "direnv allow" in its folder.`;
    return { variables: {}, notices: missing ? [notice] : [] };
  }
}
