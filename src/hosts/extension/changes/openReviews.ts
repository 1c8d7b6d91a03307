// VS Code's multi-file diff keeps the list of files that it was opened with, and loses it on a reload. So a review whose
// list is out of date is opened anew, once it is in view.
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { SerialQueue } from '../../../system/async';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import { REVIEWS_KEY, type ChangeTarget } from './target';

const target = z.object({
  path: z.string(),
  threadId: z.string(),
  turnId: z.optional(z.string()),
  meanwhile: z.optional(z.boolean()),
});
const stored = z.object({ version: z.literal(1), byTitle: z.record(z.string(), target) });

/** A file's own path, and its two sides. */
export type Resource = [vscode.Uri, vscode.Uri | undefined, vscode.Uri | undefined];

const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(group => group.tabs);
/** VS Code adds the number of files to the title. */
const tabsOf = (title: string): vscode.Tab[] =>
  allTabs().filter(
    ({ label }) => label.startsWith(title) && /^( ?[(（][^(（]*[)）])?$/.test(label.slice(title.length)),
  );

export class OpenReviews {
  private readonly reviews = new Map<string, { target: ChangeTarget; shown?: string }>();
  private readonly queue = new SerialQueue();

  constructor(
    private readonly app: App,
    private readonly resourcesOf: (target: ChangeTarget) => Promise<Resource[]>,
  ) {
    const { byTitle = {} } = stored.safeParse(app.context.workspaceState.get(REVIEWS_KEY)).data ?? {};
    for (const [title, address] of Object.entries(byTitle)) this.reviews.set(title, { target: address });
    const { onDidChangeTabs, onDidChangeTabGroups } = vscode.window.tabGroups;
    app.context.subscriptions.push(...[onDidChangeTabs, onDidChangeTabGroups].map(on => on(() => this.refresh())));
    this.refresh();
  }

  /** False when there is nothing to show. */
  open(title: string, address: ChangeTarget): Promise<boolean> {
    return this.queue.run(async () => this.show(title, address, await this.resourcesOf(address)));
  }

  refresh(): void {
    const refresh = async (): Promise<void> => {
      for (const [title, review] of [...this.reviews]) {
        const tabs = tabsOf(title);
        if (tabs.length === 0) this.reviews.delete(title);
        if (tabs.length === 0) await this.save();
        if (!tabs.some(tab => tab.isActive)) continue;
        const resources = await this.resourcesOf(review.target);
        if (resources.join() !== review.shown) await this.show(title, review.target, resources, 'inPlace');
      }
    };
    this.queue
      .run(refresh)
      .catch((error: unknown) => this.app.log.info(`A review was not refreshed: ${errorMessage(error)}`));
  }

  private async show(title: string, address: ChangeTarget, resources: Resource[], place?: 'inPlace'): Promise<boolean> {
    const [old] = tabsOf(title);
    // It opens in the active group, so one in another group waits until the user goes there.
    if (place && !old?.group.isActive) return true;
    const before = new Set(tabsOf(title));
    if (resources.length > 0) await vscode.commands.executeCommand('vscode.changes', title, resources);
    await vscode.window.tabGroups.close(
      tabsOf(title).filter(tab => before.has(tab)),
      true,
    );
    this.reviews.set(title, { target: address, shown: resources.join() });
    await this.save();
    return resources.length > 0;
  }

  private save(): Thenable<void> {
    const byTitle = Object.fromEntries(
      [...this.reviews].map(([title, review]) => [title, target.parse(review.target)]),
    );
    return this.app.context.workspaceState.update(
      REVIEWS_KEY,
      this.reviews.size > 0 ? { version: 1, byTitle } : undefined,
    );
  }
}
