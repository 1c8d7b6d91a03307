import os from 'node:os';
import * as vscode from 'vscode';
import { CloseAction, ErrorAction, LanguageClient, RevealOutputChannelOn } from 'vscode-languageclient/node';
import { DOCUMENT_STATE_METHOD, type DocumentState } from '../../../protocol/editorLink';
import { worktreesFolder } from '../../../system/fs/worktreePlaces';
import { startHeartbeat } from '../../../transport/heartbeat';
import { dialWebSocket } from '../../../transport/webSocket';
import { windowAnswers } from '../windowAnswers';
import { applyAgentEdit, editableDocument } from './applyEdit';

const DIAL_TIMEOUT_MS = 5000;

export interface Link {
  close(): void;
}

interface LinkOptions {
  url: string;
  folder: vscode.WorkspaceFolder;
  pingMs: number;
  channel: vscode.LogOutputChannel;
  log: (message: string) => void;
  onClosed: () => void;
}

/** Mirrors a folder's open documents to its AppServer, and takes that server's edits. */
export async function openLink({ url, folder, pingMs, channel, log, onClosed }: LinkOptions): Promise<Link> {
  await windowAnswers();
  const transport = await dialWebSocket(url, pingMs, AbortSignal.timeout(DIAL_TIMEOUT_MS));
  // Without its window, this host would offer stale text and sit on every edit.
  const heartbeat = startHeartbeat(
    pingMs,
    () => void windowAnswers().then(() => heartbeat.heard()),
    () => transport.destroy(),
  );
  const end = (): void => {
    heartbeat.stop();
    transport.destroy();
  };

  /** The library forces a toast on some errors. The status bar already tells the runtime's story. */
  class QuietClient extends LanguageClient {
    override error(message: string): void {
      log(`Editor link: ${message}`);
    }
  }

  const client = new QuietClient('dotcraft.editorLink', 'DotCraft', () => Promise.resolve(transport), {
    workspaceFolder: folder,
    documentSelector: [folder.uri, vscode.Uri.file(worktreesFolder(os.homedir()))].map(root => ({
      scheme: 'file',
      pattern: { baseUri: root.toString(), pattern: '**/*' },
    })),
    outputChannel: channel,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        onClosed();
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    },
    middleware: { workspace: { handleApplyEdit: params => applyAgentEdit(folder, params) } },
  });
  client.onRequest(DOCUMENT_STATE_METHOD, async ({ uri }: { uri: string }): Promise<DocumentState> => {
    await windowAnswers();
    const document = editableDocument(folder, uri);
    return document ? { version: document.version, dirty: document.isDirty } : null;
  });
  try {
    await client.start();
  } catch (error) {
    end();
    throw error;
  }
  return {
    close: () =>
      void client
        .dispose()
        .catch(() => {})
        .finally(end),
  };
}
