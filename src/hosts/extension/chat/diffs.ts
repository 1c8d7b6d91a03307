import path from 'node:path';
import * as vscode from 'vscode';
import { requestKey } from '../../../protocol/threadFacts';
import type { ApprovalRequest, FileChange } from '../../../protocol/threads';
import type { Sides } from '../../../state/diffSides';
import type { Transcript } from '../../../state/transcript';
import { isFile } from '../../../system/paths';
import type { App } from '../app';
import type { Chat } from './chat';
import { fileUri } from './files';

const { t } = vscode.l10n;
const SCHEME = 'dotcraft';

/** The arguments of the write that an approval is about, where they say what it will write. */
export function proposalArguments(
  transcript: Transcript | undefined,
  { turnId, callId, target, approvalType }: ApprovalRequest,
): Record<string, unknown> | undefined {
  if (approvalType !== 'file') return undefined;
  const calls = (transcript?.chunks.slice(-2).flat() ?? [])
    .filter(row => row.turnId === turnId && !row.items.toolResult)
    .map(row => row.items.toolCall?.payload);
  const namesTarget = (file: unknown): boolean =>
    typeof file === 'string' && target.replaceAll('\\', '/').endsWith(file.replaceAll('\\', '/'));
  const found = calls.findLast(call =>
    callId ? call?.callId === callId : namesTarget(call?.arguments?.path),
  )?.arguments;
  return typeof (found?.content ?? found?.newText) === 'string' ? found : undefined;
}

function diffsOf(changes: FileChange[]): string[] {
  if (changes.some(change => change.diff === undefined))
    throw new Error(t('This change is too large for the runtime to send its diff.'));
  return changes.map(change => change.diff ?? '');
}

const currentText = async (uri: vscode.Uri): Promise<string> =>
  isFile(uri.fsPath) ? (await vscode.workspace.openTextDocument(uri)).getText() : '';

/** Opens proposed and applied changes in the diff editor, and long output as a read-only document. */
export class Diffs {
  private readonly texts = new Map<string, string>();
  private count = 0;

  constructor(
    { context }: App,
    private readonly chat: Chat,
  ) {
    context.subscriptions.push(
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: uri => this.texts.get(uri.query) ?? '',
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && this.texts.delete(uri.query)),
    );
  }

  async showProposal(key: string, file: string): Promise<void> {
    const prompt = this.chat.folder?.threads.requests.find(waiting => requestKey(waiting) === key);
    if (prompt?.kind !== 'approval') return;
    const { proposedSides, sidesFromArguments } = await import('../../../state/diffSides');
    const current = await currentText(fileUri(this.chat, file));
    const sides = prompt.changes
      ? proposedSides(current, diffsOf(prompt.changes.filter(change => change.path === file)))
      : sidesFromArguments(current, proposalArguments(this.chat.transcript, prompt) ?? {});
    if (sides) await this.show(file, sides, t('{0} (proposed)', path.basename(file)));
  }

  async showEdits(turnId: string, file: string): Promise<void> {
    const changes = (this.chat.transcript?.turns[turnId]?.edits ?? [])
      .map(edit => edit.change)
      .filter(change => change.path === file);
    const { appliedSides } = await import('../../../state/diffSides');
    const uri = fileUri(this.chat, file);
    const sides = appliedSides(await currentText(uri), diffsOf(changes));
    await this.show(
      file,
      sides,
      t('{0} (changed by the agent)', path.basename(file)),
      sides.whole && isFile(uri.fsPath) ? uri : undefined,
    );
  }

  async showText(text: string): Promise<void> {
    await vscode.window.showTextDocument(this.document('output.log', text));
  }

  private async show(
    file: string,
    { before, after, whole }: Sides,
    title: string,
    realFile?: vscode.Uri,
  ): Promise<void> {
    const shownTitle = whole ? title : t('{0}, changed passages only', title);
    await vscode.commands.executeCommand(
      'vscode.diff',
      this.document(file, before),
      realFile ?? this.document(file, after),
      shownTitle,
    );
  }

  private document(file: string, text: string): vscode.Uri {
    const query = `${process.pid}-${++this.count}`;
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${path.basename(file)}`, query });
  }
}
