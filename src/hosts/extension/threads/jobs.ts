import * as vscode from 'vscode';
import { requestJob } from '../../../client/threads/jobRequest';
import type { ParamsOf, ResultOf } from '../../../protocol/clientRequests';
import { jobKinds, type JobMethod, type JobUpdate } from '../../../protocol/jobs';
import { jobText, stoppedText, tooLateText } from '../../../state/jobText';
import { settlesWithin } from '../../../system/async';
import { asText, toast } from '../toasts';
import type { Invocation } from './invocation';

const { t } = vscode.l10n;
/** A quick job needs no notification. */
const NOTIFY_AFTER_MS = 400;

/** Undefined when it was stopped. The thread's chat shows it, or else a notification that can stop it. */
export async function runJob<M extends JobMethod>(
  { folder, panels, threadId = '' }: Pick<Invocation, 'folder'> & Partial<Invocation>,
  method: M,
  params: ParamsOf<M>,
): Promise<ResultOf<M> | undefined> {
  const kind = jobKinds[method];
  const stop = new AbortController();
  let latest: JobUpdate | undefined;
  let notification: vscode.Progress<{ message: string }> | undefined;
  const report = (update?: JobUpdate): void => {
    latest = update;
    notification?.report({ message: asText(jobText(kind, update, t)) });
  };
  const isInChat = (): boolean => !!panels?.isInView(folder, threadId);
  const request = requestJob(folder.client, method, params, { stopped: stop.signal, onUpdate: report });
  if (!(await settlesWithin(request, NOTIFY_AFTER_MS)) && !isInChat()) {
    const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
    await vscode.window.withProgress(options, (progress, token) => {
      token.onCancellationRequested(() => stop.abort());
      notification = progress;
      report(latest);
      return request;
    });
  }
  const result = await request;
  if (result && stop.signal.aborted) toast('info', tooLateText(t));
  // The chat keeps a row for a program that was stopped.
  if (!result && !(latest?.command && isInChat())) toast('info', stoppedText(kind, t));
  return result;
}
