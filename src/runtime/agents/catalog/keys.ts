import { ownPath } from '../../../system/fs/paths';
import { PrivateFile } from '../../privateFile';

/** Keys that the user typed for agents that keep none themselves: variables, by agent. */
export const keysFile = (home: string): PrivateFile<{ keys: Record<string, Record<string, string>> }> =>
  new PrivateFile(ownPath(home, 'keys.json'), { keys: {} });
