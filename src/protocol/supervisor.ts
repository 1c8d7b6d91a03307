// What a bundled Hub asks of its own AppServers, on the supervisor's link only.
import * as z from 'zod/mini';

export const supervisorRequests = {
  /** Without this, the end of the link means that the Hub has died. */
  'supervisor/stop': z.object({
    onlyIfIdle: z.nullish(z.boolean()),
    /** Another AppServer follows at once, and sends what is scheduled. */
    hasSuccessor: z.nullish(z.boolean()),
  }),
  'supervisor/takeOver': z.object({ apiBaseUrl: z.string(), token: z.string() }),
};

export interface SupervisorResults {
  'supervisor/stop': { stopping: boolean };
  'supervisor/takeOver': { accepted: boolean };
}
