// The folder's check. Only the bundled AppServer has it (`checks`).
import * as z from 'zod/mini';
import { operationId } from './jobs';
import type { CheckResult, Turn } from './threads';

const text = z.nullish(z.string());

export const MAX_CHECK_SECONDS = 24 * 3600;

export const checkRequests = {
  'check/read': z.object({}),
  /** Without `command` there is no check. `answered` is a suggestion that is not to be offered again. */
  'check/update': z.object({
    command: text,
    answered: text,
    timeoutSeconds: z.nullish(z.number().check(z.gt(0), z.lte(MAX_CHECK_SECONDS))),
    parallel: z.nullish(z.boolean()),
  }),
  /** Runs it as a job. With `mend`, a failure goes to the agent, in the `turn` that the reply names. */
  'check/run': z.object({ threadId: z.string(), mend: z.nullish(z.boolean()), operationId }),
  /** Answers once every thread's result and stage has been compared with the files. */
  'check/refresh': z.object({}),
};

interface CheckSettings {
  command?: string;
  timeoutSeconds: number;
  /** The checks of different checkouts may run at the same time. */
  parallel?: boolean;
  /** What the project suggests. `script` is what that command runs, where the project says so. */
  suggestion?: { command: string; source: string; script?: string; isNew: boolean };
}

export interface CheckResults {
  'check/read': CheckSettings;
  'check/run': { check: CheckResult; turn?: Turn };
}
