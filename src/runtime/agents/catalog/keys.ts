import * as z from 'zod/mini';
import { ownPath } from '../../../system/fs/paths';
import { PrivateFile } from '../../privateFile';

const keys = z.object({ version: z.literal(1), keys: z.record(z.string(), z.record(z.string(), z.string())) });

/** Keys that the user typed for agents that keep none themselves: variables, by agent. */
export const keysFile = (home: string): PrivateFile<z.infer<typeof keys>> =>
  new PrivateFile(ownPath(home, 'keys.json'), keys, { version: 1, keys: {} });
