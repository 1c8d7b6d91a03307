// VS Code's multi-file diff keeps the list of files that it was opened with, and loses it on a reload. So a review whose
// list is out of date is opened anew, once it is in view.
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import { allTabs, closeTabs } from './tabs';
import { REVIEWS_KEY, type ChangeTarget } from './target';

const target = z.object({
  path: z.string(),
  threadId: z.string(),
  turnId: z.optional(z.string()),
  meanwhile: z.optional(z.boolean()),
  againstBase: z.optional(z.boolean()),
});
const stored = z.object({ version: z.literal(1), byTitle: z.record(z.string(), target) });

/** A file's own path, and its two sides. */
export type Resource = [vscode.Uri, vscode.Uri | undefined, vscode.Uri | undefined];

/** VS Code adds the number of files to the title. */
const hasTitle = ({ label }: vscode.Tab, title: string): boolean =>
  label.startsWith(title) && /^( ?[(（][^(（]*[)）])?$/.test(label.slice(title.length));
const tabsOf = (title: string): vscode.Tab[] => allTabs().filter(tab => hasTitle(tab, title));
const isInFront = (tab: vscode.Tab): boolean => tab.isActive && tab.group.isActive;

export class OpenReviews {
  private readonly reviews = new Map<string, { target: ChangeTarget; shown?: string; newTitle?: string }>();
  private readonly queue = pLimit(1);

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
    return this.queue(async () => this.show(title, address, await this.resourcesOf(address)));
  }

  /** The reviews that match become this one, each once it is in view. */
  replace(matches: (target: ChangeTarget) => boolean, newTitle: string, address: ChangeTarget): void {
    // A review that is still opening would write its old target back, so this waits for it.
    void this.queue(() => {
      for (const [title, review] of this.reviews)
        if (matches(review.target)) this.reviews.set(title, { target: address, newTitle });
    });
    this.refresh();
  }

  refresh(): void {
    const refresh = async (): Promise<void> => {
      for (const [title, review] of [...this.reviews]) {
        const tabs = tabsOf(title);
        if (tabs.length === 0) this.reviews.delete(title);
        if (tabs.length === 0) await this.save();
        // It opens in the active group, so one in another group waits until the user goes there.
        if (!tabs.some(isInFront)) continue;
        const resources = await this.resourcesOf(review.target);
        if (resources.join() !== review.shown)
          await this.show(review.newTitle ?? title, review.target, resources, title);
      }
    };
    this.queue(refresh).catch((error: unknown) =>
      this.app.log.info(`A review was not refreshed: ${errorMessage(error)}`),
    );
  }

  private async show(title: string, address: ChangeTarget, resources: Resource[], oldTitle = title): Promise<boolean> {
    const isShown = resources.length > 0;
    const wasKept = tabsOf(oldTitle).some(({ isPreview }) => !isPreview);
    if (isShown) await vscode.commands.executeCommand('vscode.changes', title, resources);
    if (isShown && wasKept) await vscode.commands.executeCommand('workbench.action.keepEditor');
    await closeTabs(tab => (hasTitle(tab, title) || hasTitle(tab, oldTitle)) && !(isShown && isInFront(tab)));
    this.reviews.set(title, { target: address, shown: resources.join() });
    await this.save();
    return isShown;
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
