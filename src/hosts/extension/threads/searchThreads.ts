import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { SearchHit } from '../../../protocol/agents';
import { findRow, itemKey, type Row } from '../../../state/rows';
import type { App } from '../app';
import type { Chat } from '../chat/chat';
import type { Panels } from '../chat/panels/panels';
import { errorText } from '../errorText';
import type { Folder } from '../folder';
import { pickBySearch } from '../searchPicker';
import { asText } from '../toasts';
import { lastActive, threadName } from './threadText';

const { t } = vscode.l10n;
const TYPING_PAUSE_MS = 150;

interface HitItem extends vscode.QuickPickItem {
  found?: { folder: Folder; hit: SearchHit; term: string };
}

async function searchFolder({ folders }: App, folder: Folder, term: string): Promise<HitItem[]> {
  try {
    return (await folder.conversations.search(term)).map(hit => ({
      label: asText(threadName(hit.thread)),
      description: asText(
        [
          folders.all.length > 1 && folder.name,
          lastActive(hit.thread),
          hit.thread.status === 'archived' && t('Archived'),
        ]
          .filter(Boolean)
          .join(' · '),
      ),
      detail: asText(hit.snippet.replace(/\s+/g, ' ')),
      alwaysShow: true,
      found: { folder, hit, term },
    }));
  } catch (error) {
    return [{ label: `$(error) ${asText(folder.name)}`, detail: asText(errorText(error)), alwaysShow: true }];
  }
}

function pickHit(app: App): Promise<HitItem | undefined> {
  return pickBySearch<HitItem>(
    { title: t('Search Threads'), placeholder: t('Text in a title or a message'), matchOnDetail: true },
    async (text, show, isCurrent) => {
      const term = text.trim();
      await sleep(TYPING_PAUSE_MS);
      if (!term || !isCurrent()) return show([]);
      const items = (await Promise.all(app.folders.all.map(folder => searchFolder(app, folder, term)))).flat();
      show(items.length > 0 ? items : [{ label: t('No thread has this text.'), alwaysShow: true }]);
    },
    ({ found }) => !!found,
  );
}

/** Reads back through the thread until the match is loaded. */
async function revealMatch(chat: Chat, { turnId, itemId }: SearchHit, term: string): Promise<void> {
  const { thread } = chat;
  // A match that could have been located, and was not, is in the title.
  if (!thread || (!itemId && chat.isBundled)) return;
  const isMatch = ({ key, items: { userMessage, agentMessage } }: Row): boolean =>
    turnId && itemId
      ? key === itemKey(turnId, itemId)
      : !!(userMessage ?? agentMessage)?.payload.text?.toLowerCase().includes(term.toLowerCase());
  await thread.loaded;
  while (chat.thread === thread && thread.transcript) {
    const before = thread.transcript;
    const row = findRow(before.chunks, isMatch);
    if (row) return void chat.emit('message', { type: 'revealRow', key: row.key });
    if (before.hasOlder) await thread.loadOlder();
    if (thread.transcript === before) return;
  }
}

export async function searchThreads(app: App, panels: Panels): Promise<void> {
  const found = (await pickHit(app))?.found;
  if (found) await revealMatch(await panels.reveal(found.folder, found.hit.thread.id), found.hit, found.term);
}
