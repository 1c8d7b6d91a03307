import type { ServerNotification } from '../../protocol/serverMessages';

/** The same notification under the name that the current generation uses. */
export function modernize(notification: ServerNotification): ServerNotification {
  switch (notification.method) {
    case 'thread/runtimeChanged':
      return { method: 'thread/status/changed', params: notification.params };
    case 'workspace/configChanged':
      return { method: 'config/changed', params: notification.params };
    case 'thread/statusChanged': {
      const { threadId, newStatus } = notification.params;
      return { method: newStatus === 'archived' ? 'thread/archived' : 'thread/unarchived', params: { threadId } };
    }
    default:
      return notification;
  }
}
