import * as vscode from 'vscode';
import type { FromPage } from '../../../state/chatMessages';
import { ownPath } from '../../../system/fs/paths';
import type { App } from '../app';
import { registerCommands, targetFolder, type Target } from '../commands';
import { EditorLinks } from '../editorLink/editorLinks';
import { ProblemWatch } from '../problems/problemWatch';
import { toast } from '../toasts';
import { chooseAgent, openAgentsFile } from './agents/chooseAgent';
import { managePermissions } from './agents/permissions';
import { pickDefaultMode } from './agents/pickers';
import type { Chat } from './chat';
import { ChatMemory } from './chatMemory';
import { Completions } from './context/completions';
import { registerContextCommands } from './context/contextCommands';
import { Documents } from './documents';
import { Drafts } from './drafts/drafts';
import { act, type Helpers } from './pageActions';
import type { Panel } from './panels/panel';
import { Panels } from './panels/panels';
import { Proposals } from './proposals';

const { t } = vscode.l10n;

/** The page sends these by itself, so they leave a note on show. */
const unprompted = new Set<FromPage['type']>(['ready', 'draft', 'reason', 'complete', 'loadOlder']);

function openDrafts({ context, home, log, folders }: App): Drafts {
  const drafts = new Drafts(ownPath(home, 'drafts'), log.error);
  if (drafts.migrate(context.workspaceState.get('drafts'))) void context.workspaceState.update('drafts', undefined);
  folders.on('notification', ({ root }, { method, params }) => {
    if (method === 'thread/deleted') drafts.remove({ root, threadId: params.threadId });
  });
  return drafts;
}

/** The chat whose approval a key would answer: the one that the user is in, or else the only one on show. */
function askingPanel({ all, active }: Panels): Panel | undefined {
  const shown = active.visible ? [active] : all.filter(({ visible }) => visible);
  const panel = shown.length === 1 ? shown[0] : undefined;
  return panel?.chat.thread?.requests.some(({ kind }) => kind === 'approval') ? panel : undefined;
}

function registerApprovalCommands(app: App, { panels, proposals }: Helpers): void {
  const decide = (decision: 'accept' | 'decline') => (clicked?: unknown) => {
    if (proposals.wasJustAnswered) return undefined;
    const proposal = clicked instanceof vscode.Uri ? clicked : proposals.active;
    if (proposal) return proposals.decide(proposal, decision);
    const panel = askingPanel(panels);
    if (panel) return panel.chat.emit('message', { type: 'decideShown', decision });
    return toast('info', t('No approval is on show.'));
  };
  registerCommands(app, { allow: decide('accept'), deny: decide('decline') });
  let wasAsking = false;
  panels.on('change', () => {
    if (wasAsking === !!askingPanel(panels)) return;
    wasAsking = !wasAsking;
    void vscode.commands.executeCommand('setContext', 'dotcraft.approvalInView', wasAsking);
  });
}

/** Puts the chats together. */
export function registerChat(app: App): Panels {
  const { context } = app;
  const services = {
    app,
    drafts: openDrafts(app),
    memory: new ChatMemory(context.workspaceState),
    links: new EditorLinks(app),
  };
  const panels = new Panels(services, (chat, message) => {
    if (chat.note && !unprompted.has(message.type)) chat.setNote(undefined);
    act(helpers, chat, message).catch((error: unknown) => chat.fail(error));
  });
  const helpers: Helpers = {
    ...services,
    panels,
    proposals: new Proposals(services),
    completions: new Completions(),
    problems: new ProblemWatch(app, () => panels.all.map(({ chat }) => chat)),
    outputs: new Documents(context, 'dotcraft'),
  };
  panels.on('change', () => helpers.problems.follow());
  context.subscriptions.push(services.drafts, services.links, helpers.completions);

  const activeChat = (): Chat => {
    if (panels.active === panels.sidebar) panels.sidebar.start();
    return panels.active.chat;
  };
  registerContextCommands(app, panels);
  registerApprovalCommands(app, helpers);
  registerCommands(app, {
    focusChat: () => panels.focus(),
    stopTurn: () => activeChat().thread?.stop(),
    chooseAgent: () => chooseAgent(activeChat(), app.home),
    openAgentsFile: () => openAgentsFile(app.home),
    setDefaultMode: () => pickDefaultMode(activeChat()),
    managePermissions: (target?: Target) => managePermissions(panels.active.chat.folder ?? targetFolder(app, target)),
  });
  return panels;
}
