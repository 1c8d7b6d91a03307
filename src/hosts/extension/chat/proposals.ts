import path from 'node:path';
import * as vscode from 'vscode';
import type { ApprovalRequest } from '../../../protocol/threads';
import { hasPlainAllow, proposalArguments, sidesFromArguments, type Sides } from '../../../state/proposals';
import { isFile } from '../../../system/fs/paths';
import { allTabs } from '../changes/tabs';
import { answerRequest } from '../comments/inChat';
import { placeAt, PROPOSAL_SCHEME, proposalUri } from '../comments/places';
import type { Folder } from '../folder';
import { toast } from '../toasts';
import type { Chat, ChatServices } from './chat';
import { Documents } from './documents';
import { columnFor, fileUri, nameOf } from './files';

const { t } = vscode.l10n;
/** Answering closes the tab, so a second click or key would land on the proposal or the chat behind it. */
const SETTLE_MS = 700;

interface Proposal {
  folder: Folder;
  key: string;
  file: string;
}

const proposedUri = ({ input }: vscode.Tab): vscode.Uri | undefined =>
  input instanceof vscode.TabInputTextDiff && input.modified.scheme === PROPOSAL_SCHEME ? input.modified : undefined;

const currentText = async (uri: vscode.Uri): Promise<string> =>
  isFile(uri.fsPath) ? (await vscode.workspace.openTextDocument(uri)).getText() : '';

async function sidesOf(chat: Chat, folder: Folder, request: ApprovalRequest, file: string): Promise<Sides | undefined> {
  const { threadId, turnId, requestId } = request;
  if (!chat.isBundled)
    return sidesFromArguments(
      await currentText(fileUri(chat, file)),
      proposalArguments(chat.transcript, request) ?? {},
    );
  const { files } = await folder.client.request('item/approval/contents', { threadId, turnId, requestId });
  const proposed = files.find(({ path }) => path === file);
  return proposed && { before: proposed.before ?? '', after: proposed.after ?? '', whole: true };
}

/** Edits that wait for approval, in the diff editor. A tab lasts as long as its request. */
export class Proposals {
  private readonly documents: Documents;
  /** By the query of the proposed side's address. */
  private readonly shown = new Map<string, Proposal>();
  private answeredAt = 0;

  constructor(private readonly services: ChatServices) {
    const { context, folders } = services.app;
    this.documents = new Documents(context, PROPOSAL_SCHEME);
    folders.on('threads', () => this.shown.size > 0 && void this.closeAnswered());
    // Tabs from before a reload have lost their text.
    void this.closeAnswered();
  }

  /** The proposal in the active editor. */
  get active(): vscode.Uri | undefined {
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    return activeTab && proposedUri(activeTab);
  }

  get wasJustAnswered(): boolean {
    return Date.now() - this.answeredAt < SETTLE_MS;
  }

  async show(chat: Chat, key: string, file: string): Promise<void> {
    const { folder } = chat;
    const request = folder?.conversations.requests.get(key);
    const sides = folder && request?.kind === 'approval' && (await sidesOf(chat, folder, request, file));
    if (!sides) return;
    for (const [query, other] of this.shown) if (other.key === key && other.file === file) this.shown.delete(query);
    const place = {
      path: folder.root,
      threadId: request.threadId,
      requestKey: key,
      file: nameOf(chat, fileUri(chat, file)),
    };
    const uriOf = (side: 'before' | 'after'): vscode.Uri =>
      proposalUri(this.documents.add(file, sides[side]), { ...place, side });
    const [before, after] = [uriOf('before'), uriOf('after')];
    const title = t('{0} (proposed)', path.basename(file));
    this.shown.set(after.query, { folder, key, file });
    await vscode.commands.executeCommand(
      'vscode.diff',
      before,
      after,
      sides.whole ? title : t('{0}, changed passages only', title),
      { viewColumn: columnFor(chat) },
    );
    await this.closeAnswered();
  }

  async decide(uri: vscode.Uri, decision: 'accept' | 'decline'): Promise<void> {
    const proposal = this.shown.get(uri.query);
    if (!proposal) return;
    const { requests } = proposal.folder.conversations;
    const request = requests.get(proposal.key);
    if (decision === 'accept' && request?.kind === 'approval' && !hasPlainAllow(request))
      return toast('info', t('The agent offers its own choices for this change. Pick one in the chat.'));
    this.answeredAt = Date.now();
    const place = placeAt(uri);
    if (place) await answerRequest(this.services, place, { key: proposal.key, reply: { decision } });
  }

  private async closeAnswered(): Promise<void> {
    for (const [query, { folder, key }] of this.shown)
      if (!folder.threads.conversations?.requests.get(key)) this.shown.delete(query);
    const stale = allTabs().filter(tab => proposedUri(tab) && !this.shown.has(proposedUri(tab)?.query ?? ''));
    // The user may close one first.
    if (stale.length > 0) await vscode.window.tabGroups.close(stale, true).then(undefined, () => {});
  }
}
