import path from 'node:path';
import * as vscode from 'vscode';

export const REVIEW_SCHEME = 'dotcraft-changes';
/** Where the workspace's storage keeps the reviews that are open. */
export const REVIEWS_KEY = 'dotcraft.reviews';

/** What a command about changes is given. Without `turnId` it means the whole thread, or its latest turn. */
export interface ChangeTarget {
  path: string;
  threadId: string;
  turnId?: string;
  file?: string;
  /** It means what changed meanwhile. */
  meanwhile?: boolean;
  /** It means all of the thread's worktree, against its base. */
  againstBase?: boolean;
  hunk?: { contentId: string; line: number };
  /** The turn's unified diffs, from a runtime that keeps no snapshots. */
  patches?: string[];
}

/** A side of a reviewed file carries all this in its address, so that it can be read again after a reload. */
export interface SideAddress extends ChangeTarget {
  file: string;
  /** The checkout that `file` lies in. */
  root: string;
  side: 'before' | 'after';
  /** The text was worked out from patches, and no runtime stores it. */
  heldId?: string;
  /** It is part of the review of all files, which shows a line about a binary file in place of its bytes. */
  isOneOfMany?: boolean;
}

/** The same for all files of one review. */
export const keyOf = ({ path: root, threadId, turnId, meanwhile, againstBase }: ChangeTarget): string =>
  JSON.stringify([threadId, root, turnId, !!meanwhile, !!againstBase]);

export const sideUri = (name: string, address: SideAddress): vscode.Uri =>
  vscode.Uri.from({
    scheme: REVIEW_SCHEME,
    path: `/${name.replace(/\p{Surrogate}/gu, '?')}`,
    query: JSON.stringify(address),
  });

/** The file itself for a side of it in a review. Any other address is given back. */
export function realUri(uri: vscode.Uri): vscode.Uri {
  const { root, file } = sideAt(uri) ?? {};
  return root && file ? vscode.Uri.file(path.resolve(root, file)) : uri;
}

export const sideAt = (uri: vscode.Uri | undefined): SideAddress | undefined =>
  uri?.scheme === REVIEW_SCHEME && uri.query ? (JSON.parse(uri.query) as SideAddress) : undefined;

export const activeSide = (): SideAddress | undefined => sideAt(vscode.window.activeTextEditor?.document.uri);
