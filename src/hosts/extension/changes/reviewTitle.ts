import path from 'node:path';
import * as vscode from 'vscode';
import { parseItem } from '../../../protocol/items';
import { shorten } from '../../../state/toastRules';
import { typedTextOf } from '../../../state/userMessages';
import type { App } from '../app';
import { targetFolder } from '../commands';
import type { Folder } from '../folder';
import { threadName } from '../threads/threadText';
import { asText } from '../toasts';
import type { ReviewFiles } from './reviewFiles';
import type { ChangeTarget } from './target';

const { t } = vscode.l10n;
const MAX_NAME_LENGTH = 30;

/** The message that began the turn, or else the thread. */
export async function taskOf({ client }: Folder, { threadId, turnId }: ChangeTarget): Promise<string> {
  const page = { threadId, turnId, limit: 1, sortDirection: 'ascending' } as const;
  const [first] = (await client.request('thread/items/list', page)).data;
  const item = first && parseItem(first.item, first.turnId);
  return item?.type === 'userMessage' ? typedTextOf(item) : '';
}

/** A turn goes by its own message, which tells it from the thread's other turns. */
export async function reviewTitle(app: App, files: ReviewFiles, target: ChangeTarget): Promise<string> {
  const { threadId, turnId, file, meanwhile, againstBase } = target;
  const base = file && path.posix.basename(file);
  if (base) return meanwhile ? t('{0} (meanwhile)', base) : turnId ? t('{0} (turn)', base) : t('{0} (thread)', base);
  const folder = targetFolder(app, target);
  const thread = folder.threads.list.get(threadId);
  if (againstBase)
    return asText(t('{0} against {1}', thread?.worktree?.branchName ?? '', (await files.listing(target)).base ?? ''));
  const task = turnId && folder.isBundled ? await taskOf(folder, target) : '';
  const name = shorten(
    asText(task || threadName(thread))
      .replace(/\s+/g, ' ')
      .trim(),
    MAX_NAME_LENGTH,
  );
  return meanwhile ? t('Meanwhile: {0}', name) : turnId ? t('Turn: {0}', name) : t('Thread: {0}', name);
}
