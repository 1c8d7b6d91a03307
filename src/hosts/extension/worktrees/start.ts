// A new thread's worktree. It is made by the first message, after which its branch is named.
import * as vscode from 'vscode';
import type { ParamsOf, ResultOf } from '../../../protocol/clientRequests';
import { ENVIRONMENT_FILE, environmentScript } from '../../../system/fs/suggestions';
import type { App } from '../app';
import type { Chat } from '../chat/chat';
import type { Folder } from '../folder';
import { runJob } from '../threads/jobs';
import { ask, asText, toast } from '../toasts';

const { t } = vscode.l10n;

type Answers = Pick<ParamsOf<'worktree/createAndStart'>, 'copyDirtyChanges' | 'environmentPath'>;

async function pickBase({ client }: Folder, current?: string): Promise<string | undefined> {
  const title = t('Base of the Worktree');
  if (!client.isBundled) return vscode.window.showInputBox({ title, value: current });
  const items = client
    .request('worktree/options', {})
    .then(({ branches, currentBranch }) =>
      branches.map(id => ({ id, label: asText(id), description: id === currentBranch ? t('current') : undefined })),
    );
  return (await vscode.window.showQuickPick(items, { title }))?.id;
}

export async function pickWorktreeChoices(chat: Chat): Promise<void> {
  const { ownFolder: folder, newWorktree: choices = {} } = chat;
  const change = (id: keyof typeof choices, value: string | undefined): void => {
    if (value !== undefined && chat.newWorktree) chat.planWorktree({ ...choices, [id]: value.trim() || undefined });
  };
  const title = t('Name of the Branch');
  const picked = await vscode.window.showQuickPick(
    [
      {
        label: t('Name the Branch…'),
        description: asText(choices.branchName ?? t('After the task')),
        run: async () => change('branchName', await vscode.window.showInputBox({ title, value: choices.branchName })),
      },
      {
        label: t('Choose the Base…'),
        description: asText(choices.baseRef ?? t("The folder's branch")),
        run: async () => change('baseRef', await pickBase(folder, choices.baseRef)),
      },
      { label: t('Work in the Folder Instead'), run: () => chat.planWorktree(undefined) },
    ],
    { title: t('New Worktree') },
  );
  await picked?.run();
}

/** Undefined when the user cancels. */
async function acceptsSetup(command: string, source: string): Promise<boolean | undefined> {
  const [run, decline] = [t('Run It in New Worktrees'), t("Don't Run It")];
  const detail = `${t('{0} suggests this command. It would run before the agent begins, without asking again.', source)}\n\n${command}`;
  const answer = await ask(t('Set up new worktrees?'), detail, run, decline);
  return answer === undefined ? undefined : answer === run;
}

async function carriesChanges(detail: string): Promise<boolean | undefined> {
  const [carry, leave] = [t('Carry Them In'), t('Start Clean')];
  const kept = t('They stay in the folder either way, and stay out of the commits that are made here.');
  const answer = await ask(t('Carry your uncommitted changes into the worktree?'), `${detail} ${kept}`, carry, leave);
  return answer === undefined ? undefined : answer === carry;
}

/** DotCraft runs its environment file's script itself, if it is given that file. */
async function askForDotcraft(
  { context: { workspaceState } }: App,
  { root, remoteAddress }: Folder,
): Promise<Answers | undefined> {
  const script = remoteAddress ? undefined : environmentScript(root);
  if (!script) return {};
  const [accepted, declined] = [`setup accepted ${root}`, `setup declined ${root}`];
  if (![accepted, declined].some(key => workspaceState.get(key) === script)) {
    const accepts = await acceptsSetup(script, ENVIRONMENT_FILE);
    if (accepts === undefined) return undefined;
    await workspaceState.update(accepts ? accepted : declined, script);
  }
  return workspaceState.get(accepted) === script
    ? { environmentPath: vscode.Uri.joinPath(vscode.Uri.file(root), ENVIRONMENT_FILE).fsPath }
    : {};
}

async function askForBundled(folder: Folder, baseRef?: string | null): Promise<Answers | undefined> {
  const { client } = folder;
  const { currentBranch, uncommittedCount, suggestion, setupCommand } = await client.request('worktree/options', {});
  // Changes that were made on one branch do not fit another.
  const isAsked = uncommittedCount > 0 && (!baseRef || baseRef === currentBranch);
  const copyDirtyChanges =
    isAsked && (await carriesChanges(t('Files with uncommitted changes in {0}: {1}.', folder.name, uncommittedCount)));
  if (copyDirtyChanges === undefined) return undefined;
  if (suggestion) {
    const accepts = await acceptsSetup(suggestion.command, suggestion.source);
    if (accepts === undefined) return undefined;
    await client.request('worktree/setup/update', {
      command: accepts ? suggestion.command : setupCommand,
      answered: suggestion.command,
    });
  }
  return { copyDirtyChanges };
}

/** Undefined when the user cancels. */
export async function createInWorktree(
  app: App,
  folder: Folder,
  choices: Omit<ParamsOf<'worktree/createAndStart'>, 'identity'>,
): Promise<ResultOf<'worktree/createAndStart'> | undefined> {
  const { client, identity } = folder.conversations;
  const answers = await (client.isBundled ? askForBundled(folder, choices.baseRef) : askForDotcraft(app, folder));
  const created =
    answers && (await runJob({ folder }, 'worktree/createAndStart', { identity, ...choices, ...answers }));
  for (const notice of created?.notices ?? []) toast('warning', notice);
  return created;
}
