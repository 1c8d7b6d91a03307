import type * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { ThreadConfig } from '../../../protocol/threads';
import type { ChatAddress } from '../../../state/chatMessages';
import type { Folder } from '../folder';

const STORAGE_KEY = 'chat';

const name = z.nullish(z.string());
const storedMemory = z.object({
  version: z.literal(1),
  root: z.optional(z.string()),
  threadId: z.optional(z.string()),
  latestTab: z.optional(z.object({ root: z.string(), threadId: z.optional(z.string()), tabId: z.string() })),
  /** By folder and runtime: the agent and model that its next new thread gets. */
  configs: z.record(z.string(), z.object({ providerId: name, model: name })),
  /** Folders that the user does not want an agent to trust. */
  untrusted: z.optional(z.array(z.string())),
});
type Stored = z.infer<typeof storedMemory>;

/** One runtime's agents and models mean nothing to another. */
const configKey = ({ root, remoteAddress, connection }: Folder): string =>
  [root, remoteAddress, connection.client?.server.serverInfo.name].join('\n');

/** What the chat remembers of a workspace from one window to the next. */
export class ChatMemory {
  private stored: Stored;

  constructor(private readonly storage: vscode.Memento) {
    this.stored = storedMemory.safeParse(storage.get(STORAGE_KEY)).data ?? { version: 1, configs: {} };
  }

  /** Where the side bar's chat was last. */
  get place(): ChatAddress {
    return this.stored;
  }

  setPlace({ root, threadId }: ChatAddress): void {
    this.store({ root, threadId });
  }

  get latestTab(): ChatAddress | undefined {
    return this.stored.latestTab;
  }

  setLatestTab(latestTab: Stored['latestTab']): void {
    this.store({ latestTab });
  }

  configFor(folder: Folder): ThreadConfig | undefined {
    return this.stored.configs[configKey(folder)];
  }

  setConfig(folder: Folder, config: ThreadConfig): void {
    this.store({ configs: { ...this.stored.configs, [configKey(folder)]: config } });
  }

  hasDeclinedTrust({ root }: Folder): boolean {
    return !!this.stored.untrusted?.includes(root);
  }

  declineTrust({ root }: Folder): void {
    this.store({ untrusted: [...new Set(this.stored.untrusted).add(root)] });
  }

  private store(change: Partial<Stored>): void {
    this.stored = { ...this.stored, ...change };
    void this.storage.update(STORAGE_KEY, this.stored);
  }
}
