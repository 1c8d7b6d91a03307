// The one way in which a client asks for a job, watches it and stops it.
import { randomUUID } from 'node:crypto';
import type { ParamsOf, ResultOf } from '../../protocol/clientRequests';
import { jobKinds, type JobMethod, type JobUpdate } from '../../protocol/jobs';
import { RpcError } from '../../protocol/rpcErrors';
import type { ServerNotification } from '../../protocol/serverMessages';
import { deferred } from '../../system/async';
import type { AppServerClient } from '../connection/appServerClient';

interface Watcher {
  stopped: AbortSignal;
  onUpdate: (update: JobUpdate) => void;
}

/** Undefined if any client has stopped the job in time. One that was stopped too late gives its result all the same. */
export async function requestJob<M extends JobMethod>(
  client: AppServerClient,
  method: M,
  params: ParamsOf<M>,
  { stopped, onUpdate }: Watcher,
): Promise<ResultOf<M> | undefined> {
  const operationId = randomUUID();
  const stopFailure = deferred<never>();
  const stop = (): void => {
    // DotCraft has no jobs, but can give up making a worktree.
    const request =
      jobKinds[method] === 'create'
        ? client.request('worktree/cancelCreate', { operationId })
        : client.request('job/stop', { jobId: operationId });
    request.catch(stopFailure.reject);
  };
  const observe = ({ method: name, params: update }: ServerNotification): void => {
    if (name !== 'job/updated' || update.jobId !== operationId) return;
    onUpdate(update);
    // The stop may have come before the job had begun.
    if (stopped.aborted) stop();
  };
  client.on('notification', observe);
  stopped.addEventListener('abort', stop);
  try {
    return await Promise.race([client.request(method, { ...params, operationId }), stopFailure.promise]);
  } catch (error) {
    if (error instanceof RpcError && error.data?.code === 'Cancelled') return undefined;
    throw error;
  } finally {
    client.off('notification', observe);
    stopped.removeEventListener('abort', stop);
  }
}
