import type { Command } from './command';

type Load = () => Promise<Command>;
const from = <N extends string>(load: () => Promise<Record<NoInfer<N>, object>>, ...names: N[]): [string, Load][] =>
  names.map(name => [name, async () => (await load())[name] as Command]);

/** Every command, under its heading in the help. Its code is loaded only when it runs, which keeps the Hub small. */
export const commandGroups = {
  Work: [
    ...from(() => import('./terminal/runCommand'), 'run'),
    ...from(() => import('./terminal/turnCommands'), 'attach', 'interrupt'),
    ...from(() => import('./terminal/threadCommands'), 'threads', 'archive'),
    ...from(() => import('./terminal/automationCommand'), 'automations'),
    ...from(() => import('./terminal/serversCommand'), 'servers'),
    ...from(async () => ({ import: (await import('./terminal/importCommand')).importCommand }), 'import'),
    ...from(() => import('./terminal/inboxCommands'), 'inbox', 'allow', 'deny'),
  ],
  Review: from(() => import('./terminal/changeCommands'), 'diff', 'undo', 'redo'),
  Land: [
    ...from(() => import('./terminal/mergeCommand'), 'merge'),
    ...from(() => import('./terminal/worktreeCommands'), 'commit', 'update', 'publish'),
    ...from(() => import('./terminal/discardCommand'), 'discard'),
  ],
  Settings: [
    ...from(() => import('./terminal/checkCommand'), 'check'),
    ...from(() => import('./terminal/worktreeStart'), 'setup'),
    ...from(() => import('./terminal/permissionCommands'), 'permissions'),
    ...from(() => import('./terminal/sandboxCommand'), 'sandbox'),
    ...from(() => import('./alertsCommand'), 'alerts'),
  ],
  Plumbing: [
    ...from(() => import('./clientCommands'), 'connect', 'list', 'stop', 'shutdown'),
    ...from(() => import('./hubCommand'), 'hub'),
    ...from(async () => ({ 'app-server': (await import('./appServerCommand')).appServer }), 'app-server'),
  ],
};

export const commands = new Map(Object.values(commandGroups).flat());
