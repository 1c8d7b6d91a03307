import type { App } from '../app';
import type { Panels } from '../chat/panels/panels';
import { registerCommands, targetFolder, type Target } from '../commands';
import type { Folder } from '../folder';

/** What a command is about: the thread of its row or its chat, or else that of the active chat. */
export interface Invocation {
  folder: Folder;
  panels: Panels;
  threadId?: string;
}

/** Their code is loaded when one is first used. */
export function registerLazily<Name extends string>(
  app: App,
  panels: Panels,
  names: readonly Name[],
  load: () => Promise<Record<NoInfer<Name>, (invocation: Invocation) => unknown>>,
): void {
  for (const name of names) {
    const run = async (given?: Target): Promise<void> => {
      const target = given?.path ? given : panels.activeThread;
      await (await load())[name]({ folder: targetFolder(app, target), panels, threadId: target?.threadId });
    };
    registerCommands(app, { [name]: run });
  }
}
