import type { App } from '../app';
import { registerChanges } from '../changes/registerChanges';
import type { Panels } from '../chat/panels/panels';
import { registerChat } from '../chat/registerChat';
import { registerChecks } from '../checks/registerChecks';
import { targetFolder } from '../commands';
import { registerWorktrees } from '../worktrees/registerWorktrees';
import { registerThreadCommands } from './threadCommands';
import { registerThreadsTree } from './threadsTree';
import { registerThreadToasts } from './threadToasts';
import { registerUnread } from './unread';

/** Everything that the editor shows of threads: the chats, the tree, the toasts and the reviews. */
export function registerThreads(app: App): Panels {
  const panels = registerChat(app);
  registerThreadsTree(app, panels);
  registerThreadCommands(app, panels);
  registerThreadToasts(app, panels);
  registerChanges(app, {
    current: () => panels.activeThread,
    restoreMessage: async (target, input) =>
      (await panels.reveal(targetFolder(app, target), target.threadId)).draft.putBack(input),
  });
  registerWorktrees(app, panels);
  registerChecks(app, panels);
  registerUnread(app, panels);
  return panels;
}
