import * as vscode from 'vscode';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import { OutcomeUnknownError } from '../../../protocol/rpcErrors';
import type { Folder } from '../folder';

const { t } = vscode.l10n;

export const REVIEW_SCHEME = 'dotcraft-changes';

/** What a command about changes is given. Without `turnId` it means the whole thread, or its latest turn. */
export interface ChangeTarget {
  path: string;
  threadId: string;
  turnId?: string;
  file?: string;
  /** The turn's unified diffs, from a runtime that keeps no snapshots. */
  patches?: string[];
}

/** A side of a reviewed file carries all this in its address, so that it can be read again after a reload. */
export interface SideAddress extends ChangeTarget {
  file: string;
  contentId: string;
  /** Show a line about the bytes in their place. */
  isBinary?: boolean;
  /** It is part of the review of all files. */
  isOneOfMany?: boolean;
}

export const sideUri = (name: string, address: SideAddress): vscode.Uri =>
  vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${name}`, query: JSON.stringify(address) });

export const sideAt = (uri: vscode.Uri | undefined): SideAddress | undefined =>
  uri?.scheme === REVIEW_SCHEME ? (JSON.parse(uri.query) as SideAddress) : undefined;

export function clientOf({ connection: { client } }: Folder): AppServerClient {
  if (!client) throw new OutcomeUnknownError('There is no connection to the AppServer.');
  return client;
}

export function recordingClientOf(folder: Folder): AppServerClient {
  const client = clientOf(folder);
  if (!client.features.snapshots)
    throw new Error(t("This folder's runtime keeps no snapshots, so its changes cannot be taken back or staged here."));
  return client;
}
