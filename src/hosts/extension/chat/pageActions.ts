import * as vscode from 'vscode';
import { MAX_CLIENT_MESSAGE_BYTES, MessageTooLargeError } from '../../../protocol/rpcErrors';
import { chatCommands, type FromPage, type Picker } from '../../../state/chatMessages';
import { asTyped } from '../../../state/userMessages';
import type { App } from '../app';
import { answerSuggestion } from '../checks/suggestion';
import { answerRequest } from '../comments/inChat';
import type { ProblemWatch } from '../problems/problemWatch';
import { commandId } from '../runtime/stateText';
import { openPicked } from '../threads/importCommands';
import { mayLeaveTerminal } from '../threads/inTerminal';
import { pickWorktreeChoices } from '../worktrees/start';
import { chooseAgent, installAgent } from './agents/chooseAgent';
import { managePermissions } from './agents/permissions';
import { pickFolder, pickMode, pickModel, pickSetting } from './agents/pickers';
import { useSandbox } from './agents/sandbox';
import { signIn } from './agents/signIn';
import type { Chat, ChatServices } from './chat';
import { compact } from './compact';
import { attachDropped, attachFile, attachImage, attachText, pickFile } from './context/attach';
import type { Completions } from './context/completions';
import { continueLater } from './continueLater';
import type { Documents } from './documents';
import { send } from './drafts/send';
import { activeFile, columnFor, openFile } from './files';
import { editAndResend, forkFrom } from './forks';
import { changeGoal } from './goal';
import { meansCompletion } from './meansCompletion';
import type { Panels } from './panels/panels';
import type { Proposals } from './proposals';
import { insertInTerminal } from './terminal';

const { t } = vscode.l10n;

export interface Helpers extends ChatServices {
  panels: Panels;
  proposals: Proposals;
  completions: Completions;
  problems: ProblemWatch;
  outputs: Documents;
}

/** These begin a turn too, as a message from the box does. */
const beginTurn = new Set<FromPage['type']>([
  'retry',
  'continueLater',
  'sendProblems',
  'acceptPlan',
  'startQueue',
  'sendQueuedNow',
]);

function pick({ folders, home }: App, chat: Chat, picker: Picker['id']): Promise<void> {
  switch (picker) {
    case 'folder':
      return pickFolder(chat, folders.all);
    case 'worktree':
      return pickWorktreeChoices(chat);
    case 'agent':
      return chooseAgent(chat, home);
    case 'model':
      return pickModel(chat);
    case 'mode':
      return pickMode(chat);
    case 'settings':
      return pickSetting(chat);
    case 'permissions':
      return managePermissions(chat.ownFolder);
  }
}

/** Where the runtime records no snapshots, a review is made from the diffs that it has sent. */
function patchesOf({ transcript, isBundled }: Chat, turnId: string | undefined): string[] | undefined {
  const turn = isBundled ? undefined : transcript?.turns[turnId ?? ''];
  return turn && (turn.diff ? [turn.diff] : turn.edits.flatMap(({ change }) => change.diff ?? []));
}

function onTyped(chat: Chat, text: string): void {
  const { draft, folder, isBundled, threadId, agent } = chat;
  // An agent's start and a large folder's first snapshot take seconds, which pass while the user types.
  if (!draft.text && isBundled && !chat.newWorktree && (threadId || !agent.config.sandbox))
    folder?.connection.client?.request('turn/prepare', { threadId, providerId: agent.providerId }).catch(() => {});
  draft.setText(text);
}

/** Does what a chat's page asks for. */
export async function act(helpers: Helpers, chat: Chat, message: FromPage): Promise<unknown> {
  const { app, drafts, panels, proposals, completions, outputs } = helpers;
  const { thread, draft } = chat;
  const refocus = (): boolean => chat.emit('message', { type: 'focus' });
  if (thread && beginTurn.has(message.type) && !(await mayLeaveTerminal(thread))) return;
  switch (message.type) {
    case 'ready':
      return message.memory && drafts.remember(message.memory, message.memory.text);
    case 'focused':
      return undefined;
    case 'draft':
      return onTyped(chat, message.text);
    case 'send':
      return send(helpers, chat, message.text, message.now);
    case 'stop':
      return thread?.stop();
    case 'stopSubAgent':
      return thread?.stopSubAgent(message.turnId, message.id);
    case 'retry':
      return thread?.retry(message.providerId);
    case 'goal':
      return changeGoal(chat, message.action);
    case 'compact':
      return compact(chat);
    case 'stopServer':
      return chat.ownFolder.client.request('server/stop', { port: message.port });
    case 'useSandbox':
      return useSandbox(chat, message.isOn);
    case 'allowInSandbox':
      return chat.ownFolder.client.request('sandbox/allow', message.grant);
    case 'continueLater':
      return thread && continueLater(thread, message.at);
    case 'answerCheck':
      return answerSuggestion(chat, message.command, message.isAccepted);
    case 'sendProblems':
      return helpers.problems.send(chat);
    case 'lookForProblems':
      return helpers.problems.lookFurther(chat);
    case 'reload':
      return thread?.reload();
    case 'loadOlder':
      return thread?.loadOlder();
    case 'acceptPlan':
      return thread?.acceptPlan(t('Go ahead with the plan.'));
    case 'answer':
      return thread && answerRequest(helpers, { path: chat.ownFolder.root, threadId: thread.id }, message);
    case 'reason':
      return chat.folder?.threads.conversations?.requests.keepReason(message.key, message.text);
    case 'startQueue':
      return thread?.startQueue();
    case 'sendQueuedNow':
      return thread?.sendQueuedNow(message.id);
    case 'removeQueued':
      return thread?.removeQueued(message.id);
    case 'editQueued':
      return thread
        ?.removeQueued(message.id)
        .then(input => draft.putBack(asTyped(input)))
        .then(refocus);
    case 'fork':
      return forkFrom(chat, message.turnId).then(refocus);
    case 'editAndResend':
      return editAndResend(panels, chat, message.turnId, message.input).then(refocus);
    case 'pick':
      return pick(app, chat, message.picker).then(refocus);
    case 'installAgent':
      return installAgent(chat, message.id, app.home);
    case 'trustFolder':
      return chat.ownFolder.client.request('provider/trustFolder', { providerId: message.id });
    case 'declineTrust':
      chat.services.memory.declineTrust(chat.ownFolder);
      return chat.changed();
    case 'signIn':
      return signIn(chat, message.id);
    case 'complete':
      return completions.complete(chat, message.typed, found =>
        chat.emit('message', {
          type: 'completions',
          typed: message.typed,
          completions: found,
          takesEnter: meansCompletion(chat.checkout, message.typed, found),
        }),
      );
    case 'pickFile':
      return pickFile(chat, completions).then(() => panels.of(chat).focus());
    case 'attachActiveFile': {
      const uri = activeFile(chat.folder);
      return uri && attachFile(chat, uri).then(refocus);
    }
    case 'attachUris':
      return attachDropped(chat, message.uris);
    case 'attachImage':
      return attachImage(chat, message.name, message.url);
    case 'attachText':
      if (message.size > MAX_CLIENT_MESSAGE_BYTES) throw new MessageTooLargeError();
      return attachText(chat, message.name, message.text);
    case 'removeAttachment':
      return draft.detach(message.id);
    case 'copy':
      return vscode.env.clipboard.writeText(message.text);
    case 'insertInTerminal':
      return insertInTerminal(message.text, chat.checkout);
    case 'openText':
      return vscode.window.showTextDocument(outputs.add('output.log', message.text), { viewColumn: columnFor(chat) });
    case 'openFile':
      return openFile(chat, message.path);
    case 'openThread':
      return panels.reveal(chat.ownFolder, message.id, panels.of(chat));
    case 'import':
      return openPicked(panels, { ...message, folder: chat.ownFolder }, panels.of(chat));
    case 'showProposal':
      return proposals.show(chat, message.key, message.path);
    case 'command': {
      const { command, turnId, file, meanwhile } = message;
      const target = {
        path: chat.folder?.root,
        threadId: chat.threadId,
        turnId,
        file,
        meanwhile,
        patches: patchesOf(chat, turnId),
      };
      return chatCommands.includes(command) && vscode.commands.executeCommand(commandId(command), target);
    }
  }
}
