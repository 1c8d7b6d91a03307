// The errors that one turn has brought into its files.
import fs from 'node:fs';
import * as vscode from 'vscode';
import { ReviewReader } from '../../../client/threads/reviewReader';
import type { ChangedFile, TurnChanges } from '../../../protocol/changes';
import type { NewProblems } from '../../../state/chatMessages';
import { newErrors, withoutOld, type Baseline, type FileError } from '../../../state/newErrors';
import type { Chat } from '../chat/chat';
import { fileUri } from '../chat/files';
import { documentAt, errorsAt, filesInTabs, type EditorErrors } from './editorErrors';

const MAX_LISTED = 50;
const MAX_OPENED = 12;

const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).replaceAll('\r\n', '\n');
const isText = ({ after, binary, ignored }: ChangedFile): boolean =>
  !!after && after.type !== 'link' && !binary && !ignored;

/** Those of the present `errors` that are among the `earlier` ones, at their present lines. */
function stillAmong(errors: FileError[], earlier: FileError[]): FileError[] {
  const others = withoutOld(errors, earlier);
  return errors.filter(error => !others.includes(error));
}

export class TurnProblems {
  private readonly found = new Map<string, ReturnType<typeof newErrors>>();
  /** By path, as last read. */
  private listed = new Map<string, FileError[]>();
  /** What the thread's earlier turns brought stays listed until it is mended. */
  private readonly inherited: Map<string, FileError[]>;
  private readonly threadId: string | undefined;
  private readonly contents = new Map<string, string>();

  constructor(
    private readonly chat: Chat,
    private readonly editor: EditorErrors,
    readonly turnId: string,
    private readonly baselines: Map<string, Baseline> | undefined,
    earlier?: TurnProblems,
  ) {
    this.threadId = chat.threadId;
    this.inherited = new Map(earlier?.threadId === this.threadId ? earlier?.listed : []);
  }

  async read({ files }: TurnChanges): Promise<NewProblems> {
    const byPath = new Map(
      [...this.inherited].map(([path, old]) => [path, stillAmong(errorsAt(fileUri(this.chat, path)), old)]),
    );
    let unsureCount = 0;
    for (const file of files.filter(isText)) {
      const { certain, unsure } = await this.errorsIn(file);
      const inherited = byPath.get(file.path) ?? [];
      byPath.set(
        file.path,
        [...withoutOld(certain, inherited), ...inherited].sort((a, b) => a.line - b.line),
      );
      unsureCount += withoutOld(unsure, inherited).length;
    }
    this.listed = byPath;
    const listed = [...byPath].flatMap(([path, errors]) =>
      errors.map(({ line, message, rule }) => ({ path, line: line + 1, message, rule })),
    );
    const canLookFurther = this.unopened(files).length > 0;
    return { errors: listed.slice(0, MAX_LISTED), errorCount: listed.length, unsureCount, canLookFurther };
  }

  /** Gives the editor some more of the turn's files to look at. */
  async openMore({ files }: TurnChanges): Promise<void> {
    for (const uri of this.unopened(files).slice(0, MAX_OPENED)) {
      await vscode.workspace.openTextDocument(uri);
      await vscode.commands.executeCommand('vscode.open', uri, { preview: false, preserveFocus: true });
    }
  }

  private unopened(files: ChangedFile[]): vscode.Uri[] {
    const inTabs = new Set(filesInTabs());
    const uris = files.filter(isText).map(({ path }) => fileUri(this.chat, path));
    return uris.filter(uri => !inTabs.has(uri.toString()) && fs.existsSync(uri.fsPath));
  }

  private async errorsIn({ path, oldPath = path, before, after }: ChangedFile): Promise<ReturnType<typeof newErrors>> {
    const uri = fileUri(this.chat, path);
    const stat = errorsAt(uri).length > 0 ? fs.statSync(uri.fsPath, { throwIfNoEntry: false }) : undefined;
    if (!stat || !after) return { certain: [], unsure: [] };
    const written = await this.content(after.contentId);
    const sides = { before: before && (await this.content(before.contentId)), after: written };
    const text = documentAt(uri)?.getText().replaceAll('\r\n', '\n') ?? textOf(fs.readFileSync(uri.fsPath));
    const errors = errorsAt(uri, text);
    if (text === written && this.editor.isSettled(uri, stat.mtimeMs))
      this.found.set(path, newErrors(errors, this.baselines?.get(fileUri(this.chat, oldPath).toString()), sides));
    // What others have typed since is not the turn's, so the list can then only shrink.
    const { certain = [], unsure = [] } = this.found.get(path) ?? {};
    return { certain: stillAmong(errors, certain), unsure: stillAmong(errors, unsure) };
  }

  private async content(contentId: string): Promise<string> {
    const reader = new ReviewReader(this.chat.ownFolder.client, { threadId: this.threadId ?? '' });
    const text = this.contents.get(contentId) ?? textOf(await reader.content(contentId));
    this.contents.set(contentId, text);
    return text;
  }
}
