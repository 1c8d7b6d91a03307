import * as vscode from 'vscode';
import type { SignInMethod } from '../../../../protocol/agents';
import type { ResultOf } from '../../../../protocol/clientRequests';
import { rememberSecret } from '../../../../system/logging/secrets';
import type { Folder } from '../../folder';
import { asText } from '../../toasts';
import type { Chat } from '../chat';
import { runInTerminal } from '../terminal';
import { askDuringSignIn } from './signInQuestions';

const { t } = vscode.l10n;

function lastTurnWasRefused({ transcript }: Chat): boolean {
  const turn = transcript?.turns[transcript.lastTurnId ?? ''];
  return turn?.status === 'failed' && turn.providerError === 'unauthorized';
}

export const needsSignIn = (chat: Chat): boolean =>
  lastTurnWasRefused(chat) || (!chat.transcript?.lastTurnId && chat.agent.models?.errorCode === 'notLoggedIn');

/** The user's part of a method. Undefined when they give up. */
async function obtain(folder: Folder, method: SignInMethod): Promise<{ key?: string } | undefined> {
  if (method.kind === 'key') {
    const typed = await vscode.window.showInputBox({
      title: asText(method.name),
      prompt: t('The key is kept in a file that only you can read.'),
      password: true,
      ignoreFocusOut: true,
    });
    return typed?.trim() ? { key: rememberSecret(typed.trim()) } : undefined;
  }
  if (method.kind !== 'terminal') return {};
  // A remote runtime's command is not for this machine, and must not run on it.
  if (folder.remoteAddress)
    throw new Error(t('Run this where the runtime is: {0}', [method.command, ...method.args].join(' ')));
  const exitCode = await runInTerminal(t('Sign In'), method, folder.root);
  if (exitCode) throw new Error(t('Signing in failed. The terminal says why.'));
  return exitCode === 0 ? {} : undefined;
}

/** Signs in, and then sends the message that was waiting for it. */
export function signIn(chat: Chat, methodId: string): Promise<void> {
  const { ownFolder: folder, agent, thread } = chat;
  const { providerId } = agent;
  return agent.whileSettingUp(methodId, async () => {
    const { client, catalog } = folder.conversations;
    const { methods } = await client.request('provider/signIn/list', { providerId });
    const method = methods.find(({ id }) => id === methodId);
    const obtained = method && (await obtain(folder, method));
    if (!obtained) return;
    const send = (input: object): Promise<ResultOf<'provider/signIn'>> => {
      // A key too short to be masked would stand in the trace.
      client.trace(undefined);
      return client.request('provider/signIn', { providerId, methodId, ...input }).finally(() => folder.applyTrace());
    };
    let { questions } = await send(obtained);
    while (questions) ({ questions } = await send({ answers: await askDuringSignIn(questions) }));
    catalog.refresh();
    if (chat.thread === thread && lastTurnWasRefused(chat)) await thread?.retry();
  });
}
