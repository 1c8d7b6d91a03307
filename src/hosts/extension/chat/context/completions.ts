import * as vscode from 'vscode';
import { listSkills } from '../../../../client/dotcraft/slashCommands';
import type { Command } from '../../../../protocol/agents';
import type { Completion } from '../../../../state/chatMessages';
import { indexFiles, searchFiles, splitPath, type FileIndex } from '../../../../state/fileSearch';
import { mentionOf } from '../../../../state/mentions';
import type { Chat } from '../chat';
import { activeFile, nameOf } from '../files';

const { t } = vscode.l10n;
const MAX_COMPLETIONS = 30;
/** Files come and go, so a list this old is read again. */
const FRESH_MS = 3000;
/** Reading holds up typing, so a list that has what is sought lasts this many times as long as it took to read. */
const FRESH_PER_READING = 30;
/** A large list takes many megabytes. */
const KEEP_MS = 120_000;

interface Listing {
  checkout: string;
  /** The last one that was read. It answers while the next is on its way. */
  index?: FileIndex;
  reading?: Promise<FileIndex>;
  readAt: number;
  tookMs: number;
}

/** What the user hides from the Explorer or from search. */
function hiddenGlobs(checkout: string): string[] {
  const excluded = (section: string): object | undefined =>
    vscode.workspace.getConfiguration(section, vscode.Uri.file(checkout)).get<object>('exclude');
  const globs = Object.entries({ ...excluded('files'), ...excluded('search') }).filter(([, isOn]) => isOn === true);
  return ['.craft', '**/.git', ...globs.map(([glob]) => glob)];
}

/** `findFiles` gives no folders, and sends each path through the window and back. */
async function readIndex(checkout: string): Promise<FileIndex> {
  const { glob } = await import('tinyglobby');
  const ignore = hiddenGlobs(checkout);
  const paths = await glob('**', { cwd: checkout, ignore, dot: true, onlyFiles: false, followSymbolicLinks: false });
  return indexFiles(paths);
}

async function readAgain(listing: Listing): Promise<FileIndex> {
  const startedAt = Date.now();
  try {
    return (listing.index = await readIndex(listing.checkout));
  } finally {
    Object.assign(listing, { reading: undefined, readAt: Date.now(), tookMs: Date.now() - startedAt });
  }
}

function fileCompletion(path: string): Completion {
  const { name, folder } = splitPath(path);
  return { text: mentionOf(path), icon: path.endsWith('/') ? 'folder' : 'file', label: name, detail: folder };
}

/** Where two have the same name, the first is the one that runs. */
async function commandsOf({ ownFolder: { client }, threadId, agent }: Chat): Promise<Command[]> {
  const { threadGoals, manualCompaction, commandManagement } = client.capabilities;
  const [listed, skills] = await Promise.all([
    commandManagement ? client.request('command/list', { threadId, providerId: agent.providerId }) : undefined,
    listSkills(client),
  ]);
  const all = [
    ...(threadGoals ? [{ name: '/goal', description: t('Keep working until a goal is met') }] : []),
    ...(manualCompaction && threadId ? [{ name: '/compact', description: t('Summarise earlier messages') }] : []),
    ...(listed?.commands ?? []),
    ...skills,
  ];
  return all.filter((command, index) => all.findIndex(({ name }) => name === command.name) === index);
}

async function commandCompletions(chat: Chat, typed: string): Promise<Completion[]> {
  const query = typed.toLowerCase();
  const rank = (name: string): number => (name.toLowerCase().startsWith(query) ? 0 : 1);
  return (await commandsOf(chat))
    .filter(({ name }) => name.toLowerCase().includes(query.slice(1)))
    .sort((a, b) => rank(a.name) - rank(b.name))
    .map(({ name, hint, description, fallbackDescription }) => ({
      text: name,
      icon: 'symbol-event',
      label: [name, hint].filter(Boolean).join(' '),
      detail: description || fallbackDescription,
    }));
}

/** What can follow `@` and `/` in the box. */
export class Completions implements vscode.Disposable {
  private listing?: Listing;
  private timer?: NodeJS.Timeout;

  /** May answer twice: at once from the files as last listed, and again if they had to be listed anew. */
  async complete(chat: Chat, typed: string, answer: (completions: Completion[]) => void): Promise<void> {
    if (typed.startsWith('/')) return answer(await commandCompletions(chat, typed));
    const query = typed.replace(/^@"?/, '');
    const uri = query ? undefined : activeFile(chat.folder);
    const search = (index: FileIndex): string[] => {
      const found = searchFiles(index, query, MAX_COMPLETIONS);
      answer([...new Set([...(uri ? [nameOf(chat, uri)] : []), ...found])].map(fileCompletion));
      return found;
    };
    const listing = this.listingOf(chat.checkout);
    const [best] = listing.index === undefined ? [] : search(listing.index);
    const isFound = best?.toLowerCase().includes(query.toLowerCase());
    if (Date.now() - listing.readAt > Math.max(FRESH_MS, isFound ? FRESH_PER_READING * listing.tookMs : 0))
      search(await (listing.reading ??= readAgain(listing)));
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listing = undefined;
  }

  private listingOf(checkout: string): Listing {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.dispose(), KEEP_MS).unref();
    if (this.listing?.checkout !== checkout) this.listing = { checkout, readAt: 0, tookMs: 0 };
    return this.listing;
  }
}
