import type { ClientMethod, ServerCapabilities } from '../protocol/clientRequests';
import { EDITOR_LINK_PATH } from '../protocol/editorLink';
import type { Runtime } from '../runtime/runtime';
import { agentHandlers } from './handlers/agents';
import { automationHandlers } from './handlers/automations';
import { changeHandlers } from './handlers/changes';
import { checkHandlers } from './handlers/checks';
import type { Handlers } from './handlers/handler';
import { historyHandlers } from './handlers/history';
import { importHandlers } from './handlers/imports';
import { jobHandlers } from './handlers/jobs';
import { landingHandlers } from './handlers/landing';
import { permissionHandlers } from './handlers/permissions';
import { surroundingsHandlers } from './handlers/surroundings';
import { threadHandlers } from './handlers/threads';
import { turnHandlers } from './handlers/turns';
import { worktreeHandlers } from './handlers/worktrees';

/** Every method that the runtime backs. A host offers all or some of them. */
export const runtimeHandlers: Handlers = {
  ping: () => ({}),
  ...threadHandlers,
  ...historyHandlers,
  ...turnHandlers,
  ...agentHandlers,
  ...automationHandlers,
  ...importHandlers,
  ...permissionHandlers,
  ...changeHandlers,
  ...checkHandlers,
  ...jobHandlers,
  ...surroundingsHandlers,
  ...landingHandlers,
  ...worktreeHandlers,
};

/** What a host decides. Nothing has a default, and the host has already authenticated the peer. */
export interface ServerOptions {
  runtime: Runtime;
  handlers: Handlers;
  version: string;
  hasEditorLink: boolean;
  /** False for a supervisor's link, which must not be overrun by what happens in threads. */
  getsEvents: boolean;
  limits: { maxWaitingRequests: number; maxUnsentBytes: number };
  log: (message: string) => void;
}

export function capabilitiesOf({ handlers, hasEditorLink }: ServerOptions): ServerCapabilities {
  const has = (...methods: ClientMethod[]): boolean => methods.every(method => method in handlers);
  return {
    threadManagement: has('thread/start', 'thread/resume', 'thread/list', 'thread/read'),
    threadSubscriptions: has('thread/subscribe', 'thread/unsubscribe'),
    approvalFlow: has('turn/start'),
    modeSwitch: has('thread/mode/set'),
    configOverride: has('thread/config/update'),
    modelCatalogManagement: has('model/list'),
    requestUserInput: has('turn/start'),
    commandManagement: has('command/list', 'command/execute'),
    threadFork: has('thread/fork'),
    automations: has('automation/list', 'automation/create', 'automation/run'),
    agentSetup: has('provider/installCommand', 'provider/signIn/list', 'provider/signIn'),
    agentHistory: has('provider/conversations/list', 'thread/import', 'thread/terminal/command', 'thread/catchUp'),
    standingPermissions: has('permission/list', 'permission/remove', 'item/approval/contents'),
    unattendedWork: has('permission/add', 'turn/enqueue'),
    acpAgents: has('provider/list'),
    eventSequence: has('thread/resume'),
    turnChanges: has('changes/list', 'changes/undo'),
    gitWorktrees: has('worktree/createAndStart', 'worktree/remove'),
    worktreeLanding: has('worktree/land', 'worktree/update', 'worktree/discard', 'worktree/options'),
    checkedLanding: has('worktree/landMany', 'thread/commit/draft', 'thread/include'),
    threadCommit: has('thread/commit'),
    checks: has('check/read', 'check/update', 'check/run', 'check/refresh'),
    subAgentSteps: has('turn/subAgent/stop'),
    jobs: has('job/stop'),
    surroundings: has('workspace/tools/read', 'server/list', 'server/stop'),
    sandbox: has('sandbox/read', 'sandbox/update', 'sandbox/allow'),
    threadFilters: has('thread/list'),
    worktreeMerge: has('worktree/merge'),
    editorLink: hasEditorLink ? { path: EDITOR_LINK_PATH } : undefined,
  };
}
