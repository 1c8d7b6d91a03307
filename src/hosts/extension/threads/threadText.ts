import { l10n } from 'vscode';
import type { Thread } from '../../../protocol/threads';

export const threadName = (thread: Thread | undefined): string =>
  thread?.displayName?.trim() || l10n.t('Untitled thread');
