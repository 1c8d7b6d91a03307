// Keeps each chat's list of new problems: those of its latest turn that changed files.
import { LRUCache } from 'lru-cache';
import * as vscode from 'vscode';
import type { TurnChanges } from '../../../protocol/changes';
import type { Baseline } from '../../../state/newErrors';
import { errorMessage } from '../../../system/errors';
import type { App } from '../app';
import type { Chat } from '../chat/chat';
import { setting } from '../settings';
import { EditorErrors, SETTLE_MS } from './editorErrors';
import type { TurnProblems } from './turnProblems';

const { t } = vscode.l10n;
const REMEMBERED_TURNS = 30;

/** A remote runtime has other files than this window. */
function watchedTurnOf({ folder, thread }: Chat): TurnChanges | undefined {
  const isLinked = folder?.threads.conversations && !folder.remoteAddress && setting('editorLink.enabled');
  const turn = thread?.changes?.value?.turns.findLast(({ fileCount }) => fileCount > 0);
  return isLinked && !thread?.runningTurnId && turn?.state === 'applied' ? turn : undefined;
}

export class ProblemWatch {
  private readonly editor: EditorErrors;
  private readonly baselines = new LRUCache<string, Map<string, Baseline>>({ max: REMEMBERED_TURNS });
  private readonly turns = new WeakMap<Chat, TurnProblems>();
  private readonly watchedTurns = new WeakMap<Chat, TurnChanges | undefined>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly app: App,
    private readonly chats: () => Chat[],
  ) {
    this.editor = new EditorErrors(app.context, () => this.updateSoon());
    app.context.subscriptions.push({ dispose: () => clearTimeout(this.timer) });
    app.folders.on('turnBegan', (folder, turnId) => {
      if (folder.isBundled) this.baselines.set(turnId, this.editor.baselines());
    });
  }

  /** A chat may show another turn now. */
  follow(): void {
    for (const chat of this.chats()) {
      const watched = watchedTurnOf(chat);
      if (this.watchedTurns.get(chat) === watched) continue;
      this.watchedTurns.set(chat, watched);
      if (this.turns.get(chat)?.turnId !== watched?.turnId) chat.setProblems(undefined);
      void this.update(chat);
    }
  }

  async lookFurther(chat: Chat): Promise<void> {
    const watched = watchedTurnOf(chat);
    if (watched) await this.turns.get(chat)?.openMore(watched);
  }

  async send(chat: Chat): Promise<void> {
    const { problems, thread } = chat;
    if (!problems?.errorCount || !thread) return;
    const lines = problems.errors.map(
      ({ path, line, message, rule }) => `${path}:${line}: ${message}${rule && ` (${rule})`}`,
    );
    const text = [t('The editor reports these new errors in the files that you changed. Fix them.'), '', ...lines].join(
      '\n',
    );
    await thread.send(thread.compose([{ type: 'text', text }]));
  }

  private updateSoon(): void {
    clearTimeout(this.timer);
    const all = (): void => this.chats().forEach(chat => void this.update(chat));
    // A timer may fire a moment early by the clock that `isSettled` reads.
    if (this.chats().some(chat => this.watchedTurns.get(chat))) this.timer = setTimeout(all, SETTLE_MS + 50);
  }

  private async update(chat: Chat): Promise<void> {
    const watched = watchedTurnOf(chat);
    if (!watched) return;
    try {
      const { TurnProblems } = await import('./turnProblems');
      const { turnId } = watched;
      const known = this.turns.get(chat);
      const turn =
        known?.turnId === turnId
          ? known
          : new TurnProblems(chat, this.editor, turnId, this.baselines.get(turnId), known);
      this.turns.set(chat, turn);
      // Reports that came just before the turn's end have yet to settle.
      if (turn !== known) this.updateSoon();
      const problems = await turn.read(watched);
      if (watchedTurnOf(chat) === watched) chat.setProblems(problems);
    } catch (error) {
      this.app.log.info(`New problems could not be listed: ${errorMessage(error)}`);
    }
  }
}
