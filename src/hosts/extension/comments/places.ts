import * as vscode from 'vscode';
import type { App } from '../app';
import type { ReviewComment, ThreadAddress } from '../changes/reviewNotes';
import { REVIEW_SCHEME, sideAt } from '../changes/target';

const { t } = vscode.l10n;

export const PROPOSAL_SCHEME = 'dotcraft-proposal';

/** A document that takes comments: one side of a file, in a thread's review or proposed edit. */
export type CommentableSide = ThreadAddress & Pick<ReviewComment, 'file' | 'side' | 'requestKey'>;

export const takesComments = ({ uri }: vscode.TextDocument): boolean =>
  uri.scheme === REVIEW_SCHEME || uri.scheme === PROPOSAL_SCHEME;

export const proposalUri = (uri: vscode.Uri, place: CommentableSide): vscode.Uri =>
  uri.with({ fragment: JSON.stringify(place) });

export const placeAt = (uri: vscode.Uri | undefined): CommentableSide | undefined =>
  uri?.scheme === PROPOSAL_SCHEME && uri.fragment ? (JSON.parse(uri.fragment) as CommentableSide) : sideAt(uri);

/** The approval that a comment was written on, for as long as it waits. After that it is a comment like any other. */
export const waitingKeyOf = ({ folders }: App, { path }: ThreadAddress, comment: ReviewComment): string | undefined =>
  folders.at(path)?.threads.conversations?.requests.get(comment.requestKey ?? '') && comment.requestKey;

/** What sending a thread's comments would do, as a button says it. Undefined when there are none. */
export function sendLabel(app: App, thread: ThreadAddress): string | undefined {
  const { comments } = app.notes.of(thread);
  const count = comments.length;
  if (count === 0) return undefined;
  if (comments.some(comment => waitingKeyOf(app, thread, comment)))
    return count === 1 ? t('Deny with 1 Comment') : t('Deny with {0} Comments', count);
  return count === 1 ? t('Send 1 Comment') : t('Send {0} Comments', count);
}
