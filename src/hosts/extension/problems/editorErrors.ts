// The errors that the editor reports, and how far each report can be trusted.
import * as vscode from 'vscode';
import type { Baseline, FileError } from '../../../state/newErrors';
import { allTabs } from '../changes/tabs';

/** A language server reports in steps, such as syntax and then types. */
export const SETTLE_MS = 1500;
/** One that finds nothing says nothing. After this long with a file, it is taken to have looked. */
const LOOKED_AFTER_MS = 20_000;

export const documentAt = (uri: vscode.Uri): vscode.TextDocument | undefined =>
  vscode.workspace.textDocuments.find(document => document.uri.toString() === uri.toString());

export function errorsAt(uri: vscode.Uri, text = documentAt(uri)?.getText()): FileError[] {
  const errors = vscode.languages.getDiagnostics(uri).filter(one => one.severity === vscode.DiagnosticSeverity.Error);
  const lines = errors.length > 0 ? text?.split('\n') : undefined;
  return errors.map(({ range: { start, end }, source, code, message }) => ({
    line: start.line,
    rule: [source, typeof code === 'object' ? code.value : code].filter(Boolean).join(' '),
    message,
    marked: lines?.[start.line]?.slice(start.character, end.line === start.line ? end.character : undefined).trim(),
    lineText: lines?.[start.line]?.trim(),
  }));
}

/** Most language servers look only at the files that have a tab. */
export const filesInTabs = (): string[] =>
  allTabs().flatMap(({ input }) =>
    input instanceof vscode.TabInputText && documentAt(input.uri) ? input.uri.toString() : [],
  );

export class EditorErrors {
  private readonly startedAt = Date.now();
  private readonly reportedAt = new Map<string, number>();
  private readonly changedAt = new Map<string, number>();

  constructor({ subscriptions }: vscode.ExtensionContext, onChange: () => void) {
    const note = (times: Map<string, number>, uris: readonly vscode.Uri[]): void => {
      for (const uri of uris) if (uri.scheme === 'file') times.set(uri.toString(), Date.now());
      onChange();
    };
    subscriptions.push(
      vscode.languages.onDidChangeDiagnostics(({ uris }) => note(this.reportedAt, uris)),
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length > 0 && note(this.changedAt, [document.uri]),
      ),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => note(this.changedAt, [uri])),
      vscode.window.tabGroups.onDidChangeTabs(({ opened }) =>
        note(
          this.changedAt,
          opened.flatMap(({ input }) => (input instanceof vscode.TabInputText ? input.uri : [])),
        ),
      ),
    );
  }

  /** Whether the file's report came after its last change, in the editor or else at `writtenAt`, and has stood a while. */
  isSettled(uri: vscode.Uri, writtenAt = 0): boolean {
    const key = uri.toString();
    const reportedAt = this.reportedAt.get(key) ?? -Infinity;
    const changedAt = documentAt(uri) ? (this.changedAt.get(key) ?? 0) : writtenAt;
    return reportedAt >= changedAt && Date.now() - reportedAt >= SETTLE_MS;
  }

  /** By address, for every file about which something is known. */
  baselines(): Map<string, Baseline> {
    const inTabs = new Set(filesInTabs());
    const reported = vscode.languages.getDiagnostics().flatMap(([uri, all]) => (all.length > 0 ? uri.toString() : []));
    return new Map(
      [...new Set([...inTabs, ...reported])].map(key => {
        const uri = vscode.Uri.parse(key);
        const hasLooked =
          inTabs.has(key) && Date.now() - (this.changedAt.get(key) ?? this.startedAt) >= LOOKED_AFTER_MS;
        return [key, { errors: errorsAt(uri), isComplete: hasLooked || this.isSettled(uri) }];
      }),
    );
  }
}
