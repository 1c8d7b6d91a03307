import { randomUUID } from 'node:crypto';
import type { ServerNotification } from '../../protocol/serverMessages';
import type { AppServerClient } from '../connection/appServerClient';

/**
 * Runs a request that writes files, with progress from 0 to 1. After `cancelled` aborts, it still gives what really
 * happened: the runtime either refuses as `Cancelled`, with nothing changed, or finishes.
 */
export async function watchWriting<T>(
  client: AppServerClient,
  threadId: string,
  { onProgress, cancelled }: { onProgress: (share: number) => void; cancelled: AbortSignal },
  send: (operationId: string) => Promise<T>,
): Promise<T> {
  const operationId = randomUUID();
  const observe = ({ method, params }: ServerNotification): void => {
    if (method === 'changes/writing' && params.operationId === operationId) onProgress(params.done / params.total);
  };
  const cancel = (): void => void client.request('changes/cancel', { threadId }).catch(() => {});
  client.on('notification', observe);
  cancelled.addEventListener('abort', cancel);
  try {
    return await send(operationId);
  } finally {
    client.off('notification', observe);
    cancelled.removeEventListener('abort', cancel);
  }
}
