// The chat without the editor around it: the real page in a browser, the extension's own code on a stand-in for the
// `vscode` module, and a real Hub and AppServer. A test takes a second or two, where an editor takes ten to start.
import fs from 'node:fs';
import path from 'node:path';
import type { Browser } from 'playwright-core';
import type * as vscode from 'vscode';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import type { LaunchSettings } from '../../src/client/hub/hubProgram';
import { HubSession } from '../../src/client/hub/hubSession';
import { defaultTiming } from '../../src/client/timing';
import { ReviewNotes } from '../../src/hosts/extension/changes/reviewNotes';
import { ownPath } from '../../src/system/fs/paths';
import { Folders } from '../../src/hosts/extension/folders';
import { ExtensionLog } from '../../src/hosts/extension/log';
import { registerThreads } from '../../src/hosts/extension/threads/registerThreads';
import { build } from '../../src/system/install/build';
import { startDotcraftAppServer } from '../fakes/dotcraftAppServer.mjs';
import { commands, Uri, workbench, type Choice, type Shown } from '../fakes/vscode.mjs';
import { root, serverPath } from '../../scripts/project.mjs';
import { BrowserPanel } from './browserPanel.mjs';
import { launchBrowser } from './editor.mjs';
import { sandbox, view } from './fixtures.mjs';
import { until, type Files, type Sandbox } from './sandbox.mjs';

const PATIENCE_MS = 15_000;
/** The side bar of a window of 1280 by 800. */
const viewport = { width: 300, height: 705 };

type Storage = Record<string, unknown>;
type DotcraftServer = Awaited<ReturnType<typeof startDotcraftAppServer>>;
interface ChatChoices {
  files?: Files;
  storage?: Storage;
  prepare?: (given: { box: Sandbox; folder: string; storage: Storage }) => unknown;
}

function startExtension(box: Sandbox, storage: Storage) {
  const { home, env } = box;
  const context = {
    subscriptions: [],
    extensionUri: Uri.file(root),
    workspaceState: {
      get: (key: string) => storage[key],
      update: async (key: string, value: unknown) => void (storage[key] = value),
    },
    secrets: { get: async () => storage.token },
  } as unknown as vscode.ExtensionContext;
  const log = new ExtensionLog();
  const launchSettings = (): LaunchSettings => ({ home, env, serverPath, build, kind: 'bundled', log: log.info });
  const session = new HubSession(launchSettings, defaultTiming);
  const folders = new Folders({ context, home, log, session });
  const notes = new ReviewNotes(ownPath(home, 'reviews'));
  const panels = registerThreads({ context, home, log, launchSettings, session, folders, notes });
  folders.open();
  session.watch();
  box.defer(() => [folders, session, ...context.subscriptions].forEach(part => part.dispose()));
  return { folders, panels };
}

const labelOf = (item: Choice) => (typeof item === 'string' ? item : (item.label ?? item.title ?? ''));

/** What the user does outside the page. */
const user = {
  command: (name: string, ...args: unknown[]) => commands.executeCommand(`dotcraft.${name}`, ...args),
  /** The toast, dialog, quick pick or input box with this text, once it is on show. */
  sees: (kind: Shown['kind'], text = '') =>
    until(() => workbench.shown.find(entry => entry.kind === kind && entry.text.includes(text)), PATIENCE_MS),
  async chooses(kind: Shown['kind'], label: string) {
    const offers = ({ items }: Shown) => items.find(item => labelOf(item).includes(label));
    const entry = await until(() => workbench.shown.find(one => one.kind === kind && offers(one)), PATIENCE_MS);
    entry.answer(entry.canPickMany ? [offers(entry)] : offers(entry));
    return entry;
  },
  /** Those of all groups. */
  threadRows: () =>
    (workbench.trees.get('dotcraft.threads')?.getChildren() as { children: unknown[] }[]).flatMap(
      ({ children }) => children,
    ),
};

export function chatSuite() {
  let browser: Browser;
  beforeAll(async () => (browser = await launchBrowser()));
  afterAll(() => browser.close());

  /** The side bar's chat on a new folder with the fake agent. `prepare` runs before the extension does. */
  async function openChat({ files, storage = {}, prepare }: ChatChoices = {}) {
    const box = sandbox();
    const folder = box.workspace('project', files);
    box.useFakeAgent();
    await prepare?.({ box, folder, storage });
    const context = await browser.newContext({ viewport });
    context.setDefaultTimeout(PATIENCE_MS);
    box.defer(() => context.close());
    const [sidebar, tabs] = [new BrowserPanel(context), [] as BrowserPanel[]];
    const createPanel = (title: string) => tabs[tabs.push(new BrowserPanel(context, title)) - 1];
    workbench.reset({ folders: [folder], settings: { 'dotcraft.editorLink.enabled': false }, createPanel });
    const extension = startExtension(box, storage);
    workbench.views.get('dotcraft.chat')?.resolveWebviewView(sidebar);
    onTestFinished(() => expect([sidebar, ...tabs].flatMap(({ errors }) => errors)).toEqual([]));
    const chat = await sidebar.chatPage;
    await chat.chat.locator('.composer.ready').waitFor();
    return {
      ...{ ...extension, box, folder, chat, sidebar, tabs, user },
      read: (name: string) => fs.readFileSync(path.join(folder, name), 'utf8'),
      /** Another client, on the chat's thread or on a new one. */
      outside: ({ isNew = false } = {}) =>
        view(box, folder, isNew ? undefined : extension.panels.sidebar.chat.threadId),
    };
  }

  /** The same on a stand-in for DotCraft's runtime. */
  async function openDotcraftChat(generation = 'current', prepareServer?: (server: DotcraftServer) => unknown) {
    let server: DotcraftServer | undefined;
    const prepare: ChatChoices['prepare'] = async ({ box, folder, storage }) => {
      server = await startDotcraftAppServer(generation, folder);
      box.defer(server.close);
      await prepareServer?.(server);
      Object.assign(storage, { [`remote ${folder}`]: server.address, token: server.token });
    };
    return { ...(await openChat({ prepare })), server };
  }

  return { openChat, openDotcraftChat };
}

/** A step of the fake agent's that sends a session update. */
export const emit = (sessionUpdate: string, fields?: object) => `emit ${JSON.stringify({ sessionUpdate, ...fields })}`;

/** One that makes a request, and says its result. */
export const request = (method: string, params: object) => `request ${method} ${JSON.stringify(params)}`;
