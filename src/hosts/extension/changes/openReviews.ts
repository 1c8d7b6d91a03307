// VS Code's multi-file diff keeps the list of files that it was opened with. Opening it anew takes the focus and drops
// what is being typed, so a review whose list is out of date offers an update, and waits for the user.
import { createHash, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import { isWritingComment, mayLeaveUnfinished } from '../comments/unfinished';
import { allTabs, closeTabs } from './tabs';
import { keyOf, REVIEWS_KEY, type ChangeTarget } from './target';

const { t } = vscode.l10n;

const storedReview = z.object({
  path: z.string(),
  threadId: z.string(),
  turnId: z.optional(z.string()),
  meanwhile: z.optional(z.boolean()),
  againstBase: z.optional(z.boolean()),
  list: z.optional(z.string()),
});
const stored = z.object({ version: z.literal(1), byTitle: z.record(z.string(), storedReview) });

/** A file's own path, and its two sides. */
export type Resource = [vscode.Uri, vscode.Uri | undefined, vscode.Uri | undefined];

interface Source {
  titleOf(target: ChangeTarget): Promise<string>;
  resourcesOf(target: ChangeTarget): Promise<Resource[]>;
}

interface Review {
  target: ChangeTarget;
  /** The digest of the list that it shows. */
  list?: string;
  /** What VS Code knows its tab by. One from before a reload has none, since its files may have failed to load. */
  id?: string;
}

/** Marking a file as viewed changes the order, which is no reason to update. */
const listOf = (resources: Resource[]): string =>
  createHash('sha256').update(resources.map(String).sort().join()).digest('hex');

/** VS Code adds the number of files to the title. */
const hasTitle = ({ label }: vscode.Tab, title: string): boolean =>
  label.startsWith(title) && /^( ?[(（][^(（]*[)）])?$/.test(label.slice(title.length));
const tabsOf = (title: string): vscode.Tab[] => allTabs().filter(tab => hasTitle(tab, title));
const isInFront = (tab: vscode.Tab): boolean => tab.isActive && tab.group.isActive;

/** VS Code's own git extension uses this command. Unlike `vscode.changes`, it goes back to a tab that is open. */
function openDiff(title: string, id: string, resources: Resource[]): Thenable<unknown> {
  return vscode.commands.executeCommand('_workbench.openMultiDiffEditor', {
    title,
    multiDiffSourceUri: vscode.Uri.from({ scheme: 'dotcraft-review', path: `/${id}` }),
    resources: resources.map(([, originalUri, modifiedUri]) => ({ originalUri, modifiedUri })),
  });
}

export class OpenReviews {
  /** By title, which is all that VS Code tells of such a tab. */
  private readonly reviews = new Map<string, Review>();
  private readonly queue = pLimit(1);
  private readonly offer = vscode.window.createStatusBarItem(
    'dotcraft.updateReview',
    vscode.StatusBarAlignment.Left,
    -3,
  );

  constructor(
    private readonly app: App,
    private readonly source: Source,
  ) {
    const { byTitle = {} } = stored.safeParse(app.context.workspaceState.get(REVIEWS_KEY)).data ?? {};
    for (const [title, { list, ...target }] of Object.entries(byTitle)) this.reviews.set(title, { target, list });
    this.offer.name = t('Update the Review');
    this.offer.text = `$(refresh) ${t('Update the Review')}`;
    this.offer.tooltip = t('Its list of files is out of date.');
    this.offer.backgroundColor = new vscode.ThemeColor('statusBarItem.warningBackground');
    const { onDidChangeTabs, onDidChangeTabGroups } = vscode.window.tabGroups;
    const listeners = [onDidChangeTabs, onDidChangeTabGroups].map(on => on(() => this.refresh()));
    app.context.subscriptions.push(this.offer, ...listeners);
    this.refresh();
  }

  /** False when there is nothing to show. */
  async open(address: ChangeTarget): Promise<boolean> {
    const isShown = await this.queue(() => this.show(address));
    this.refresh();
    return isShown;
  }

  /** The reviews that match become this one: at once for the one in front, and else with their next update. */
  async replace(matches: (target: ChangeTarget) => boolean, address: ChangeTarget): Promise<void> {
    await this.queue(async () => {
      const replaced = [...this.reviews].filter(([, review]) => matches(review.target));
      for (const [, review] of replaced) review.target = address;
      if (replaced.some(([title]) => tabsOf(title).some(isInFront)) && !isWritingComment()) await this.show(address);
      else await this.save();
    });
    this.refresh();
  }

  refresh(): void {
    this.queue(() => this.compare()).catch((error: unknown) =>
      this.app.log.info(`A review was not refreshed: ${errorMessage(error)}`),
    );
  }

  private async compare(): Promise<void> {
    const closed = [...this.reviews.keys()].filter(title => tabsOf(title).length === 0);
    for (const title of closed) this.reviews.delete(title);
    if (closed.length > 0) await this.save();
    let outdated: ChangeTarget | undefined;
    for (const [title, { target, list }] of this.reviews) {
      const isInView = tabsOf(title).some(({ isActive }) => isActive);
      if (isInView && listOf(await this.source.resourcesOf(target)) !== list) outdated = target;
    }
    if (!outdated) return this.offer.hide();
    this.offer.command = { title: t('Update the Review'), command: 'dotcraft.reviewChanges', arguments: [outdated] };
    this.offer.show();
  }

  private async show(address: ChangeTarget): Promise<boolean> {
    const [name, resources] = await Promise.all([this.source.titleOf(address), this.source.resourcesOf(address)]);
    const list = listOf(resources);
    const earlier = [...this.reviews].filter(([, review]) => keyOf(review.target) === keyOf(address));
    const [currentTitle, current] = earlier.find(([, review]) => review.id && review.list === list) ?? [];
    const isOld = (tab: vscode.Tab): boolean => earlier.some(([title]) => hasTitle(tab, title));
    const oldTabs = allTabs().filter(isOld);
    if (!current && oldTabs.length > 0 && !(await mayLeaveUnfinished(t('Update the Review')))) return true;
    for (const [title] of earlier) this.reviews.delete(title);
    const title = currentTitle ?? this.unusedTitle(name);
    const id = current?.id ?? randomUUID();
    const isShown = resources.length > 0;
    if (isShown) await openDiff(title, id, resources);
    if (isShown && oldTabs.some(({ isPreview }) => !isPreview))
      await vscode.commands.executeCommand('workbench.action.keepEditor');
    await closeTabs(tab => isOld(tab) && !(isShown && isInFront(tab)));
    this.reviews.set(title, { target: address, list, id });
    await this.save();
    return isShown;
  }

  /** Two threads may have one name, and two turns one message. */
  private unusedTitle(name: string): string {
    let title = name;
    for (let count = 2; this.reviews.has(title); count++) title = `${name} · ${count}`;
    return title;
  }

  private save(): Thenable<void> {
    const byTitle = Object.fromEntries(
      [...this.reviews].map(([title, { target, list }]) => [title, storedReview.parse({ ...target, list })]),
    );
    return this.app.context.workspaceState.update(
      REVIEWS_KEY,
      this.reviews.size > 0 ? { version: 1, byTitle } : undefined,
    );
  }
}
