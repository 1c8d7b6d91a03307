// How a followed turn has ended, for stderr, for the exit code and as JSON.
import { isAbsolute } from 'node:path';
import type { AppServerClient } from '../../../client/connection/appServerClient';
import type { OpenThread } from '../../../client/threads/openThread';
import type { Job } from '../../../protocol/jobs';
import type { CheckResult } from '../../../protocol/threads';
import { meanwhileText } from '../../../state/changeText';
import { nameSome } from '../../../state/fileNotes';
import { stoppedText } from '../../../state/jobText';
import { timeText } from '../../../state/laterTime';
import { findRow, type Row } from '../../../state/rows';
import { isTurnOver } from '../../../state/transcript';
import { shortId } from './ids';
import { counted, err } from './output';
import { answerOf } from './turnRows';

/** Why this command stopped the turn. */
export type Stop = 'interrupted' | 'terminated' | 'timeout' | 'request';

/** The codes are those of a shell and of `timeout`. */
const STOPS: Record<Stop, [exitCode: number, cause: string]> = {
  interrupted: [130, ''],
  terminated: [143, ', because this command was told to end'],
  timeout: [124, ', because its time was up'],
  request: [1, ', because it asked and --on-request is fail'],
};

export const exitCodeOf = (stop: Stop): number => STOPS[stop][0];

const CUT_SHORT: Partial<Record<string, string>> = {
  max_tokens: 'it reached the token limit',
  max_turn_requests: 'the agent reached its limit of steps',
  refusal: 'the model refused to go on',
};

export interface TurnResult {
  threadId: string;
  turnId: string | null;
  agent?: string;
  status: string;
  text: string;
  stopReason?: string;
  undoable?: boolean;
  check?: {
    status: string;
    exitCode: number | null;
    attempts: number;
    failedBefore?: boolean;
    hasNewFailures?: boolean;
    testsChanged?: string[];
    flaky?: boolean;
    changedDuringRun?: boolean;
  };
  error?: string;
  resetsAt?: string;
  worktree?: string;
}

export function checkJson(check: CheckResult): TurnResult['check'] {
  const {
    status,
    exitCode = null,
    attempts,
    failedBefore,
    hasNewFailures,
    testsChanged,
    flaky,
    changedDuringRun,
  } = check;
  return { status, exitCode, attempts, failedBefore, hasNewFailures, testsChanged, flaky, changedDuringRun };
}

export function resultOf(
  { id: threadId, transcript }: OpenThread,
  turnId: string | undefined,
  stop?: Stop,
): TurnResult {
  const turn = transcript?.turns[turnId ?? ''];
  const status = turn?.status ?? (turnId ? 'running' : stop ? 'cancelled' : 'queued');
  const usual = { completed: turn?.stopReason ?? 'end_turn', failed: 'error', cancelled: 'cancelled' }[status];
  const isOurDoing = stop && stop !== 'interrupted' && (status === 'cancelled' || !isTurnOver(status));
  return {
    threadId,
    turnId: turnId ?? null,
    agent: transcript?.thread.configuration?.providerId ?? undefined,
    status,
    text: transcript && turnId ? answerOf(transcript, turnId) : '',
    stopReason: isOurDoing ? stop : usual,
    check: turn?.check && checkJson(turn.check),
    error: turn?.error ?? undefined,
    resetsAt: turn?.resetsAt,
    worktree: transcript?.thread.worktree?.path,
  };
}

/** Says what the turn changed, and gives whether that can be undone. */
export async function reportChanges(client: AppServerClient, { threadId, turnId }: TurnResult): Promise<boolean> {
  if (!client.isBundled) return false;
  const turn = (await client.request('changes/list', { threadId })).turns.find(other => other.turnId === turnId);
  if (turn?.failure) err.line(`This turn cannot be undone. ${turn.failure.message}`, 'yellow');
  // An ignored folder is no news, but a file outside the checkout is, also in a pipe.
  const outside = turn?.unrecorded.filter(file => isAbsolute(file)) ?? [];
  if (outside.length > 0)
    err.note(
      { heading: 'Changed outside its checkout, where undo does not reach:', files: nameSome(outside) },
      'yellow',
    );
  const meanwhile = turn?.meanwhile?.files.flatMap(({ path, reason }) =>
    reason ? `${path}: ${meanwhileText(reason)}` : [],
  );
  if (meanwhile?.length && err.isTerminal)
    err.note({ heading: 'Changed meanwhile:', files: nameSome(meanwhile) }, 'dim');
  if (turn?.fileCount && err.isTerminal) {
    const totals = `${counted(turn.fileCount, 'file')} changed, +${turn.additions} -${turn.deletions}`;
    err.line(`${totals}. See them with: dotcraft-hub diff ${shortId(threadId)}`, 'dim');
  }
  return !turn?.failure;
}

export function reportCheck({ threadId, check, worktree }: TurnResult): number {
  if (!check) return 0;
  const { status, exitCode, attempts, failedBefore, hasNewFailures, testsChanged, flaky, changedDuringRun } = check;
  const tries = attempts > 1 ? `, after ${attempts} attempts` : '';
  const isPlain = !testsChanged && !flaky && !changedDuringRun;
  const failure = exitCode === null ? 'did not end in time' : `failed with exit code ${exitCode}`;
  if (status !== 'passed') err.line(`The check ${failure}${tries}.`, 'red');
  else if (err.isTerminal || !isPlain) err.line(`The check passed${tries}.`, isPlain ? 'green' : 'yellow');
  if (flaky) err.line('It is flaky: it has both failed and passed on the same files.', 'yellow');
  if (changedDuringRun)
    err.line(
      `Files changed while it ran, so the result is stale. To repeat it: dotcraft-hub check --run ${shortId(threadId)}`,
      'yellow',
    );
  if (testsChanged) {
    const heading = 'The thread deleted or skipped tests, or changed them after a failure:';
    err.note({ heading, files: nameSome(testsChanged) }, 'yellow');
  }
  if (status === 'passed') return 0;
  if (failedBefore)
    err.line(
      `It already failed without this turn's changes, so the agent was not told${hasNewFailures ? ', but it now has NEW failures' : ''}. To tell it: dotcraft-hub check --run ${shortId(threadId)} --fix`,
    );
  if (failedBefore && worktree)
    err.line('A new worktree has no dependencies until a set-up installs them, such as: dotcraft-hub setup "npm ci"');
  return 1;
}

/** For a job that another client began, whose result goes to that client. Gives the exit code. */
export function reportJobEnd({ id, transcript, job: current }: OpenThread, job: Job, stop?: Stop): number {
  const isKept = ({ items: { commandExecution: item } }: Row): boolean =>
    item?.payload.purpose === job.kind && (item.createdAt ?? '') >= job.startedAt;
  const status = findRow(transcript?.chunks ?? [], isKept)?.items.commandExecution?.payload.status;
  if (current?.id === job.id) err.line(`The job goes on. Come back with: dotcraft-hub attach ${shortId(id)}`);
  else if (status === 'cancelled') err.line(stoppedText(job.kind), 'yellow');
  else err.line(status === 'failed' ? 'The job failed.' : 'The job has ended.');
  if (stop ?? status === 'cancelled') return exitCodeOf(stop ?? 'interrupted');
  return status === 'failed' ? 1 : 0;
}

/** Says what went wrong, if anything did, and gives the exit code. */
export function reportEnd(result: TurnResult, stop?: Stop): number {
  const { threadId, turnId, status, stopReason = '', error, resetsAt } = result;
  const name = shortId(threadId);
  if (status === 'failed') {
    err.line(`The turn failed: ${error ?? 'no reason was given.'}`, 'red');
    const later = `dotcraft-hub run Continue --thread ${name} --at ${resetsAt}`;
    if (resetsAt) err.line(`The limit resets at ${timeText(resetsAt)}. To go on then: ${later}`);
    return 1;
  }
  if (status === 'completed') {
    const exitCode = reportCheck(result);
    if (stopReason === 'end_turn') return exitCode;
    err.line(`The answer was cut short, because ${CUT_SHORT[stopReason] ?? `of ${stopReason}`}.`, 'red');
    return 1;
  }
  if (status === 'cancelled' || (stop && stop !== 'interrupted')) {
    const [exitCode, cause] = STOPS[stop ?? 'interrupted'];
    const words = turnId
      ? `The turn was stopped${cause}.`
      : `The queued message was withdrawn${cause}. No turn was stopped.`;
    err.line(words, 'yellow');
    return exitCode;
  }
  const isQueued = status === 'queued';
  err.line(
    isQueued
      ? `The message stays queued in thread ${name}.`
      : `The turn goes on. Come back with: dotcraft-hub attach ${name}`,
  );
  return isQueued ? 1 : 0;
}
