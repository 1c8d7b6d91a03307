import { EventEmitter, once } from 'node:events';
import { fileURLToPath } from 'node:url';
import type { MessageConnection } from 'vscode-jsonrpc/node';
import type {
  ApplyWorkspaceEditResult,
  DidChangeTextDocumentParams,
  DidOpenTextDocumentParams,
  DidSaveTextDocumentParams,
  InitializeResult,
} from 'vscode-languageserver-protocol';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { DOCUMENT_STATE_METHOD, NOT_SAVED, type DocumentState } from '../protocol/editorLink';
import { PRODUCT_NAME } from '../protocol/hub';
import { rpcErrorCodes } from '../protocol/rpcErrors';
import { withLf } from '../runtime/text';
import { FileRefusal, type Editor, type OpenDocument } from '../runtime/checkouts/files/editor';
import type { WorkspaceFiles } from '../runtime/checkouts/files/workspaceFiles';
import { createConnection } from '../transport/connection';
import type { Transport } from '../transport/transport';
import { minimalEdits } from './textEdits';

const INCREMENTAL_SYNC = 2;

interface Buffer {
  file: string;
  document: TextDocument;
  changedSinceSave: boolean;
  /** What an agent's last edit left. Saving that is not the user's doing. */
  agentsText?: string;
}

/** The LSP server for one editor window. It mirrors that window's open documents and edits them. */
export class EditorLink implements Editor {
  private readonly connection: MessageConnection;
  private readonly buffers = new Map<string, Buffer>();
  private readonly changes = new EventEmitter();
  private gone = false;

  constructor(
    transport: Transport,
    private readonly files: WorkspaceFiles,
    private readonly answerTimeoutMs: number,
    private readonly onUserSave: (file: string, unsavedText?: string) => void = () => {},
  ) {
    const connection = (this.connection = createConnection(transport));
    connection.onRequest('initialize', (): InitializeResult => ({
      serverInfo: { name: PRODUCT_NAME },
      capabilities: { textDocumentSync: { openClose: true, change: INCREMENTAL_SYNC, save: true } },
    }));
    connection.onRequest('shutdown', () => null);
    connection.onNotification('exit', () => transport.writer.end());
    connection.onNotification('textDocument/didOpen', (params: DidOpenTextDocumentParams) => this.open(params));
    connection.onNotification(
      'textDocument/didChange',
      ({ textDocument, contentChanges }: DidChangeTextDocumentParams) => {
        const buffer = this.buffers.get(textDocument.uri);
        if (buffer)
          Object.assign(buffer, {
            changedSinceSave: true,
            document: TextDocument.update(buffer.document, contentChanges, textDocument.version),
          });
        this.changes.emit('change');
      },
    );
    connection.onNotification('textDocument/didSave', ({ textDocument }: DidSaveTextDocumentParams) => {
      const buffer = this.buffers.get(textDocument.uri);
      if (!buffer) return;
      const isAgents = buffer.agentsText !== undefined && withLf(buffer.document.getText()) === buffer.agentsText;
      if (buffer.changedSinceSave && !isAgents) onUserSave(buffer.file);
      buffer.changedSinceSave = false;
    });
    connection.onNotification('textDocument/didClose', ({ textDocument }: DidSaveTextDocumentParams) => {
      this.buffers.delete(textDocument.uri);
      this.changes.emit('change');
    });
    connection.onDispose(() => {
      this.gone = true;
      this.buffers.clear();
      this.changes.emit('change');
      files.editors.delete(this);
    });
    files.editors.add(this);
    connection.listen();
  }

  async document(file: string): Promise<OpenDocument | undefined> {
    // One file can be open under two names, through a link.
    const views = await Promise.all(
      [...this.buffers].filter(([, buffer]) => buffer.file === file).map(([uri]) => this.view(uri)),
    );
    return views.find(view => view?.dirty) ?? views.find(view => view);
  }

  changedFiles(): string[] {
    return [...this.buffers.values()].flatMap(buffer => (buffer.changedSinceSave ? buffer.file : []));
  }

  private open({ textDocument: { uri, languageId, version, text } }: DidOpenTextDocumentParams): void {
    try {
      const file = this.files.resolveMirrored(fileURLToPath(uri));
      this.buffers.set(uri, {
        file,
        document: TextDocument.create(uri, languageId, version, text),
        changedSinceSave: false,
      });
    } catch {
      // A document outside the workspace is not mirrored.
    }
  }

  private async view(uri: string): Promise<OpenDocument | undefined> {
    const deadline = AbortSignal.timeout(this.answerTimeoutMs);
    const state = await this.inTime(this.stateOf(uri, deadline), deadline);
    const buffer = this.buffers.get(uri);
    if (!state || !buffer) return undefined;
    const { version, languageId } = buffer.document;
    const snapshot = TextDocument.create(uri, languageId, version, buffer.document.getText());
    const dirty = state.dirty || version > state.version;
    const replace: OpenDocument['replace'] = text => {
      buffer.agentsText = withLf(text);
      // The user's unsaved text is about to be saved along with the edit.
      if (dirty) this.onUserSave(buffer.file, snapshot.getText());
      return this.replace(snapshot, text);
    };
    return { text: snapshot.getText(), dirty, replace };
  }

  /** Changes arrive a moment after they are typed, so this waits for the version that the editor has now. */
  private async stateOf(uri: string, signal: AbortSignal): Promise<DocumentState> {
    const state = await this.connection
      .sendRequest<DocumentState>(DOCUMENT_STATE_METHOD, { uri })
      .catch((error: { code?: number }) => {
        if (error.code !== rpcErrorCodes.MethodNotFound) throw error;
        // A plain LSP client: go by what it has sent.
        return { version: 0, dirty: this.buffers.get(uri)?.changedSinceSave ?? false };
      });
    while (state && (this.buffers.get(uri)?.document.version ?? Infinity) < state.version)
      await once(this.changes, 'change', { signal });
    return state && { ...state, version: state.version || Infinity };
  }

  private async replace(snapshot: TextDocument, text: string): Promise<'saved' | 'unsaved' | 'stale' | 'editorGone'> {
    const edit = {
      documentChanges: [
        { textDocument: { uri: snapshot.uri, version: snapshot.version }, edits: minimalEdits(snapshot, text) },
      ],
    };
    // `notAfter` keeps a window that thaws late from applying an edit that the agent was told had failed.
    const request = { label: 'Agent edit', edit, notAfter: Date.now() + this.answerTimeoutMs };
    const send = async (): Promise<ApplyWorkspaceEditResult> =>
      this.connection.sendRequest('workspace/applyEdit', request);
    const result = await this.inTime(send(), AbortSignal.timeout(this.answerTimeoutMs));
    if (!result) return 'editorGone';
    if (result.failureReason === NOT_SAVED) return 'unsaved';
    if (!result.applied && result.failureReason)
      throw new FileRefusal(`The editor refused the edit: ${result.failureReason}`);
    return result.applied ? 'saved' : 'stale';
  }

  /** Undefined when the window has gone. */
  private async inTime<T>(answer: Promise<T>, deadline: AbortSignal): Promise<T | undefined> {
    const late = once(deadline, 'abort').then(() => Promise.reject(new Error()));
    try {
      return await Promise.race([answer, late]);
    } catch {
      if (this.gone) return undefined;
      throw new FileRefusal(
        'The editor that has this file open did not answer in time. Try again, or ask the user to check that window.',
      );
    }
  }
}
