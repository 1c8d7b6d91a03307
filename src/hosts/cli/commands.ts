import type { Command } from './command';

type Load = () => Promise<Command>;
const from = <N extends string>(load: () => Promise<Record<NoInfer<N>, object>>, ...names: N[]): [string, Load][] =>
  names.map(name => [name, async () => (await load())[name] as Command]);

/** Every command, in the order of the help. Its code is loaded only when it runs, which keeps the Hub small. */
export const commands = new Map([
  ...from(() => import('./terminal/runCommand'), 'run'),
  ...from(() => import('./terminal/turnCommands'), 'attach', 'interrupt'),
  ...from(() => import('./terminal/threadCommands'), 'threads', 'archive'),
  ...from(() => import('./terminal/serversCommand'), 'servers'),
  ...from(async () => ({ import: (await import('./terminal/importCommand')).importCommand }), 'import'),
  ...from(() => import('./terminal/inboxCommands'), 'inbox', 'allow', 'deny'),
  ...from(() => import('./terminal/permissionCommands'), 'permissions'),
  ...from(() => import('./terminal/changeCommands'), 'diff', 'undo', 'redo'),
  ...from(() => import('./terminal/worktreeCommands'), 'commit', 'update', 'publish'),
  ...from(() => import('./terminal/mergeCommand'), 'merge'),
  ...from(() => import('./terminal/discardCommand'), 'discard'),
  ...from(() => import('./terminal/worktreeStart'), 'setup'),
  ...from(() => import('./terminal/checkCommand'), 'check'),
  ...from(() => import('./alertsCommand'), 'alerts'),
  ...from(() => import('./clientCommands'), 'connect', 'list', 'stop', 'shutdown'),
  ...from(() => import('./hubCommand'), 'hub'),
  ...from(async () => ({ 'app-server': (await import('./appServerCommand')).appServer }), 'app-server'),
]);
