// VS Code's multi-file diff keeps the list of files that it was opened with. Opening it anew takes the focus and drops
// what is being typed, so a review whose list is out of date offers an update, and waits for the user.
import { createHash, randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { pagingOf, shownPart, type Move, type Paging } from '../../../state/reviewParts';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import { isWritingComment, mayLeaveUnfinished } from '../comments/unfinished';
import { partControls, partName, pickPart } from './partControls';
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
  paging: z.optional(z.object({ parts: z.array(z.array(z.string())), shown: z.union([z.int(), z.literal('all')]) })),
});
const stored = z.object({ version: z.literal(1), byTitle: z.record(z.string(), storedReview) });

/** A file's own path, and its two sides. */
export type Resource = [vscode.Uri, vscode.Uri, vscode.Uri];

interface Source {
  titleOf(target: ChangeTarget): Promise<string>;
  /** By file, in the order in which they show. */
  resourcesOf(target: ChangeTarget): Promise<Map<string, Resource>>;
}

interface Review {
  target: ChangeTarget;
  /** The digest of the list that it was opened with, which covers all of its parts. */
  list?: string;
  paging?: Paging;
  /** What VS Code knows its tab by. One from before a reload has none, since its files may have failed to load. */
  id?: string;
}

/** Marking a file as viewed changes the order, which is no reason to update. */
const listOf = (resources: Map<string, Resource>): string =>
  createHash('sha256')
    .update([...resources.values()].map(String).sort().join())
    .digest('hex');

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
  private readonly drawParts: (paging: Paging | undefined) => void;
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
    for (const [title, { list, paging, ...target }] of Object.entries(byTitle))
      this.reviews.set(title, { target, list, paging });
    this.drawParts = partControls(app);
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
  async open(address: ChangeTarget, move?: Move): Promise<boolean> {
    const isShown = await this.queue(() => this.show(address, move));
    this.refresh();
    return isShown;
  }

  /** Shows another part of the review in front. Without a move, it asks which. */
  async turn(given?: Move): Promise<void> {
    const { target, paging } = (await this.queue(() => this.inFront)) ?? {};
    if (!target || !paging) return;
    const move = given ?? (await pickPart(paging));
    if (move !== undefined) await this.open(target, move);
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

  private get inFront(): Review | undefined {
    return [...this.reviews].find(([title]) => tabsOf(title).some(isInFront))?.[1];
  }

  private async compare(): Promise<void> {
    this.drawParts(this.inFront?.paging);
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

  private async show(address: ChangeTarget, move?: Move): Promise<boolean> {
    const [name, resources] = await Promise.all([this.source.titleOf(address), this.source.resourcesOf(address)]);
    const list = listOf(resources);
    const earlier = [...this.reviews].filter(([, review]) => keyOf(review.target) === keyOf(address));
    // Several reviews can have been replaced by one, and the user's place is in the one in front.
    const [, latest] = earlier.find(([, review]) => review === this.inFront) ?? earlier[0] ?? [];
    const paging = pagingOf([...resources.keys()], latest?.paging, move);
    const part = paging && shownPart(paging);
    const isCurrent = (review: Review): boolean => review.list === list && isDeepStrictEqual(review.paging, paging);
    const [currentTitle, current] = earlier.find(([, review]) => review.id && isCurrent(review)) ?? [];
    const isOld = (tab: vscode.Tab): boolean => earlier.some(([title]) => hasTitle(tab, title));
    const oldTabs = allTabs().filter(isOld);
    const goAhead = move === undefined ? t('Update the Review') : t('Show the Other Files');
    if (!current && oldTabs.length > 0 && !(await mayLeaveUnfinished(goAhead))) return true;
    for (const [title] of earlier) this.reviews.delete(title);
    // The range comes first, because a narrow tab cuts off the end.
    const title = currentTitle ?? this.unusedTitle(part ? `${partName(paging, part)} · ${name}` : name);
    const id = current?.id ?? randomUUID();
    const shown = [...resources].filter(([file]) => !part || part.files.includes(file)).map(([, resource]) => resource);
    const isShown = shown.length > 0;
    if (isShown) await openDiff(title, id, shown);
    if (isShown && oldTabs.some(({ isPreview }) => !isPreview))
      await vscode.commands.executeCommand('workbench.action.keepEditor');
    await closeTabs(tab => isOld(tab) && !(isShown && isInFront(tab)));
    this.reviews.set(title, { target: address, list, paging, id });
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
      [...this.reviews].map(([title, { target, list, paging }]) => [
        title,
        storedReview.parse({ ...target, list, paging }),
      ]),
    );
    return this.app.context.workspaceState.update(
      REVIEWS_KEY,
      this.reviews.size > 0 ? { version: 1, byTitle } : undefined,
    );
  }
}
