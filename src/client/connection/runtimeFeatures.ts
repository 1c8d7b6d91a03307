import type { ServerCapabilities } from '../../protocol/clientRequests';

/** What a runtime can do, by name. This is the one place that reads capability flags. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The type is derived from this table.
export function featuresOf(flags: ServerCapabilities) {
  // The bundled runtime announces its habits with two flags, of which DotCraft sends neither.
  const [runsAgents, keepsPermissions] = [!!flags.acpAgents, !!flags.standingPermissions];
  return {
    threads: !!flags.threadManagement,
    explicitSubscribe: !!flags.threadSubscriptions,
    fork: !!flags.threadFork,
    modes: !!flags.modeSwitch,
    modelList: !!flags.modelCatalogManagement,
    threadSettings: !!flags.configOverride,
    commandList: !!flags.commandManagement,
    /** The runtime carries out a slash command itself, where an agent would read it from the prompt. */
    executesCommands: !!flags.commandManagement && !runsAgents,
    agentChoice: runsAgents,
    agentSetup: !!flags.agentSetup,
    agentHistory: !!flags.agentHistory,
    /** History pages include the running turn, and may end within a turn without harm. */
    liveHistoryPages: runsAgents,
    searchLocatesMatches: runsAgents,
    standingPermissions: keepsPermissions,
    unattendedWork: !!flags.unattendedWork,
    folderDefaults: keepsPermissions,
    denialReasons: keepsPermissions,
    modesApplyAtOnce: keepsPermissions,
    proposalContents: keepsPermissions,
    snapshots: !!flags.turnChanges,
    worktrees: !!flags.gitWorktrees,
    archivingRemovesWorktree: !runsAgents,
    worktreeApply: !!flags.worktreeMerge,
    /** Set-up commands, updating, merging into the base, publishing, and discarding in one step. */
    worktreeLanding: !!flags.worktreeLanding,
    commit: !!flags.threadCommit,
    checks: !!flags.checks,
    editorLinkPath: flags.editorLink?.path,
  };
}

export type RuntimeFeatures = ReturnType<typeof featuresOf>;

export const noFeatures = featuresOf({});
