// Runs one command in the folder's sandbox, from this process and with this shell's variables.
import os from 'node:os';
import path from 'node:path';
import { changesFolder, checkLogsFolder } from '../../../runtime/changes/store/layout';
import { threadsFolder, ThreadStore } from '../../../runtime/history/threadStore';
import { Preferences } from '../../../runtime/permissions/preferences';
import { onceEach } from '../../../runtime/sandbox/refusalText';
import { Sandboxes } from '../../../runtime/sandbox/sandboxes';
import { extend } from '../../../runtime/text';
import { canonicalPath, relativeInside } from '../../../system/fs/paths';
import { claimPorts } from '../../../system/locks/portBlocks';
import { findGit, Git } from '../../../system/process/git';
import { ProcessTree } from '../../../system/process/processTree';
import { onStopSignal } from '../self';
import { harmlessLine } from './harmless';
import { err } from './output';
import { currentWorkspace } from './workspaceLink';

/** The workspace, or its place in the worktree that this shell is in. */
async function checkoutAround(here: string, workspace: string): Promise<string> {
  const program = findGit(process.env, os.homedir());
  if (!program || relativeInside(workspace, here) !== undefined) return workspace;
  const [top, prefix] = await Promise.all([
    Git.forUser(program, here, process.env).text(['rev-parse', '--show-toplevel']),
    Git.forUser(program, workspace, process.env).text(['rev-parse', '--show-prefix']),
  ]);
  return path.resolve(top, prefix);
}

export async function execInSandbox([command = '', ...args]: string[]): Promise<number> {
  const [home, workspace, cwd] = [os.homedir(), currentWorkspace(), canonicalPath(process.cwd())];
  const sandboxes = new Sandboxes({
    workspace,
    home,
    checkLogs: checkLogsFolder(changesFolder(home, workspace)),
    preferences: new Preferences(new ThreadStore(threadsFolder(home, workspace), () => {}).preferencesFile),
    environment: () => Promise.resolve(process.env),
    onGrant: () => {},
  });
  const onBlocked = onceEach(text => err.line(harmlessLine(text), 'yellow'));
  const root = await checkoutAround(cwd, workspace);
  const port = root === workspace ? undefined : await claimPorts(home, root);
  const env = { ...process.env, ...(port && { PORT: String(port) }) };
  const sandbox = await sandboxes.open({ root, port, env, onBlocked });
  // It gets pipes and not the terminal, through which it could type into the user's shell.
  const tree = new ProcessTree({ command, args }, { cwd, env: sandbox.env, confinement: sandbox.enclosure });
  const { stdin, stdout, stderr } = tree.child;
  let output = '';
  process.stdin.pipe(stdin);
  stdout.pipe(process.stdout);
  stderr.pipe(process.stderr);
  for (const stream of [stdout, stderr]) stream.on('data', piece => (output = extend(output, String(piece))));
  onStopSignal(() => void tree.end(0, 'signal'));
  const { exitCode } = await tree.exited;
  sandbox.explain(output);
  sandbox.close();
  return exitCode ?? 1;
}
