// What surrounds a thread's work. Only the bundled AppServer has it (`surroundings`).
import * as z from 'zod/mini';

export const surroundingsRequests = { 'workspace/tools/read': z.object({}) };

export interface SurroundingsResults {
  /** What agents and checks find in the folder: the path of a program such as `ruby`, or a variable such as `VIRTUAL_ENV`. */
  'workspace/tools/read': { tools: Record<string, string> };
}
