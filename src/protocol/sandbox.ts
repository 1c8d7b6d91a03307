// The folder's sandbox. Only the bundled AppServer has it (`sandbox`). A thread works in it with `configuration.sandbox`.
import * as z from 'zod/mini';

export const GRANT_KINDS = ['host', 'port', 'read', 'write', 'env'] as const;

export const sandboxGrant = z.object({ kind: z.enum(GRANT_KINDS), value: z.string().check(z.maxLength(4096)) });
export type SandboxGrant = z.infer<typeof sandboxGrant>;

export const sandboxRequests = {
  /** The first one waits for the sandbox to prove itself. */
  'sandbox/read': z.object({}),
  'sandbox/update': z.object({ isDefault: z.boolean() }),
  /** `permission/list` has it from then on, and `permission/remove` takes it back. */
  'sandbox/allow': sandboxGrant,
};

export interface SandboxResults {
  'sandbox/read': {
    works: boolean;
    /** The cause and the cure, where it does not work. */
    problem?: string;
    /** Whether new worktree threads work in it. Absent until the user has chosen. */
    isDefault?: boolean;
    grants: SandboxGrant[];
  };
  'sandbox/allow': { grant: SandboxGrant };
}
