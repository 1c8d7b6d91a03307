import type { App } from '../app';
import { registerAutomations } from '../automations/automationCommands';
import { registerChangeCommands } from '../changes/changeCommands';
import { reportSaves } from '../changes/saves';
import type { Panels } from '../chat/panels/panels';
import { registerChat } from '../chat/registerChat';
import { checkCommands } from '../checks/checkCommands';
import { keepChecksFresh } from '../checks/keepFresh';
import { worktreeCommands } from '../worktrees/worktreeCommands';
import { keepWorktreesFresh } from '../worktrees/refresh';
import { registerOnThreads } from './invocation';
import { registerThreadCommands } from './threadCommands';
import { registerThreadsTree } from './threadsTree';
import { registerThreadToasts } from './threadToasts';
import { registerUnread } from './unread';

/** Everything that the editor shows of threads: the chats, the tree, the toasts and the reviews. */
export function registerThreads(app: App): Panels {
  const panels = registerChat(app);
  const holdRow = registerThreadsTree(app, panels);
  registerThreadCommands(app, panels);
  registerThreadToasts(app, panels);
  registerChangeCommands(app, panels);
  registerOnThreads(app, panels, { ...worktreeCommands, ...checkCommands });
  registerAutomations(app, panels);
  registerUnread(app, panels, holdRow);
  reportSaves(app);
  keepChecksFresh(app);
  keepWorktreesFresh(app, panels);
  return panels;
}
