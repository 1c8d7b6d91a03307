// What surrounds a thread's work. Only the bundled AppServer has it (`surroundings`).
import * as z from 'zod/mini';

export const surroundingsRequests = {
  'workspace/tools/read': z.object({}),
  /** Looks afresh. A thread's activity has its servers as they were last seen. */
  'server/list': z.object({ threadId: z.nullish(z.string()) }),
  'server/stop': z.object({ port: z.int() }),
};

/** A program that an agent or a set-up has left listening. */
export interface Server {
  pid: number;
  /** The likeliest to be opened comes first. */
  ports: number[];
  command: string;
  /** The threads that may have started it. It ends once all of them are archived. */
  threadIds: string[];
}

export interface SurroundingsResults {
  /** What agents and checks find in the folder: the path of a program such as `ruby`, or a variable such as `VIRTUAL_ENV`. */
  'workspace/tools/read': { tools: Record<string, string> };
  'server/list': { servers: Server[] };
  'server/stop': { stopped: boolean };
}
