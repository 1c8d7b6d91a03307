import type { ParamsOf } from '../../protocol/clientRequests';
import type { Caller, Handlers } from './handler';

function stop(
  { threadId, jobId }: ParamsOf<'job/stop'>,
  { runtime: { checkouts, threads } }: Caller,
): Record<string, never> {
  const jobs = jobId
    ? checkouts.jobs.filter(({ id }) => id === jobId)
    : threads.use(threadId ?? '', ({ header, checkout }) => checkout.jobs.of(header.id));
  for (const job of jobs) job.stop();
  return {};
}

export const jobHandlers: Handlers = {
  'job/stop': stop,
  'changes/cancel': stop,
  'worktree/cancelCreate': ({ operationId }, caller) => stop({ jobId: operationId }, caller),
};
