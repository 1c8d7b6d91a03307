import path from 'node:path';
import * as vscode from 'vscode';
import { MAX_CLIENT_MESSAGE_BYTES, MessageTooLargeError } from '../../../../protocol/rpcErrors';
import type { Completion } from '../../../../state/chatMessages';
import { fenced } from '../../../../state/fenced';
import { isFolder } from '../../../../system/fs/paths';
import { pickBySearch } from '../../searchPicker';
import { asText } from '../../toasts';
import type { Chat } from '../chat';
import { nameOf } from '../files';
import type { Completions } from './completions';

const { t } = vscode.l10n;
const imageTypes = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
]);

export function attachText({ draft }: Chat, label: string, text: string, language = ''): void {
  if (text.length > MAX_CLIENT_MESSAGE_BYTES) throw new MessageTooLargeError();
  if (text.includes('\0')) throw new Error(t('{0} is neither text nor an image.', label));
  draft.attach({ icon: 'selection', label, part: { type: 'text', text: `${label}\n${fenced(text, language)}` } });
}

export function attachImage({ draft }: Chat, label: string, url: string): void {
  if (url.length > MAX_CLIENT_MESSAGE_BYTES) throw new MessageTooLargeError();
  draft.attach({ icon: 'file-media', label, part: { type: 'image', url } });
}

export async function attachFile(chat: Chat, uri: vscode.Uri): Promise<void> {
  const label = nameOf(chat, uri);
  const mimeType = imageTypes.get(path.extname(label).toLowerCase());
  if (!mimeType) {
    const icon = isFolder(uri.fsPath) ? 'folder' : 'file';
    return chat.draft.attach({ icon, label, part: { type: 'fileRef', path: label, displayPath: label } });
  }
  if (!chat.folder?.remoteAddress)
    return chat.draft.attach({ icon: 'file-media', label, part: { type: 'localImage', path: uri.fsPath, mimeType } });
  const bytes = Buffer.from(await vscode.workspace.fs.readFile(uri));
  attachImage(chat, label, `data:${mimeType};base64,${bytes.toString('base64')}`);
}

/** The page has addresses as the window spells them, which for a remote window are not `file:`. */
export async function attachDropped(chat: Chat, addresses: string[]): Promise<void> {
  const uris = addresses
    .map(address => vscode.Uri.parse(address))
    .filter(({ scheme }) => /^(file|vscode-remote)$/.test(scheme));
  if (uris.length === 0) throw new Error(t('Only files and folders can be added.'));
  for (const uri of uris) await attachFile(chat, uri.scheme === 'file' ? uri : vscode.Uri.file(uri.path));
}

export async function pickFile(chat: Chat, completions: Completions): Promise<void> {
  const itemOf = ({ label, detail = '' }: Completion): vscode.QuickPickItem & { file: string } => ({
    label: asText(label),
    description: asText(detail),
    alwaysShow: true,
    file: path.join(chat.checkout, detail, label),
  });
  const picked = await pickBySearch<ReturnType<typeof itemOf>>({ title: t('Add a File') }, (text, show) =>
    completions.complete(chat, `@${text}`, found => show(found.map(itemOf))),
  );
  if (picked) await attachFile(chat, vscode.Uri.file(picked.file));
}
