import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { chromium as playwright, type BrowserContext } from 'playwright-core';
import { chromium, codeServer } from '../tools/programs.mjs';
import { inRoot, vsixPath } from '../../scripts/project.mjs';
import { settlesWithin } from '../../src/system/async';
import { EditorWindow } from './editorWindow.mjs';
import { signal, until, type Sandbox } from './sandbox.mjs';

export const quietSettings = {
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'extensions.autoUpdate': false,
  'extensions.autoCheckUpdates': false,
  'typescript.disableAutomaticTypeAcquisition': true,
  'workbench.enableExperiments': false,
  'remote.autoForwardPorts': false,
  'json.schemaDownload.enable': false,
  'npm.fetchOnlinePackageInfo': false,
  'workbench.startupEditor': 'none',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  // Toasts would otherwise lie over the chat's buttons.
  'workbench.notifications.position': 'bottom-left',
  // Its text can then be read from the page.
  'terminal.integrated.gpuAcceleration': 'off',
  // Keyboard Shortcuts and the like are then tabs, which are closed between tests.
  'workbench.editor.useModal': 'off',
  'files.autoSave': 'off',
  'git.enabled': false,
  'editor.quickSuggestions': { other: 'off' },
  'editor.minimap.enabled': false,
  'editor.cursorBlinking': 'solid',
};

/** The browser caches by origin, so every editor has this one, whatever its port. */
const EDITOR_HOST = 'editor.localhost';

/** What one test worker's editors share. It makes a window cheaper, and holds none of a window's state. */
const inCache = (...parts: string[]) => inRoot('out', 'editor-cache', process.env.VITEST_POOL_ID ?? 'tools', ...parts);

/** Without a graphics card, one of VS Code's spinners takes a third of a core. Our own pages are left as they are. */
const STILL_WORKBENCH = `if (window === top) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync('.codicon, .codicon::before, .progress-bit { animation: none !important }');
  document.adoptedStyleSheets.push(sheet);
}`;

function browserOptions(...hostRules: string[]) {
  const rules = [...hostRules, 'MAP * ~NOTFOUND', 'EXCLUDE 127.0.0.1', 'EXCLUDE localhost'];
  const args = [
    '--disable-quic',
    '--no-first-run',
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-sync',
    '--no-proxy-server',
    `--host-resolver-rules=${rules.join(', ')}`,
  ];
  return { executablePath: chromium(), args };
}

export const launchBrowser = () => playwright.launch(browserOptions());

/** A new profile, but for the caches that save fetching and compiling the workbench's 16 MB of script. */
function openProfile(box: Sandbox, address: string) {
  const profile = box.folder('editor/browser/Default');
  for (const name of ['Cache', 'Code Cache']) {
    fs.mkdirSync(inCache(name), { recursive: true });
    fs.symlinkSync(inCache(name), path.join(profile, name));
  }
  return playwright.launchPersistentContext(path.dirname(profile), {
    ...browserOptions(`MAP ${EDITOR_HOST} ${address}`),
    viewport: { width: 1280, height: 860 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });
}

export interface EditorChoices {
  settings?: object;
  env?: Record<string, string>;
  flags?: string[];
  install?: boolean;
}

/** Real VS Code: code-server with the VSIX installed, and a browser whose pages are its windows. */
export class Editor {
  context!: BrowserContext;
  process!: ChildProcess;
  readonly origin = `http://${EDITOR_HOST}`;
  #address = '127.0.0.1:0';
  readonly #log: string[] = [];

  private constructor(
    readonly box: Sandbox,
    readonly flags: string[],
    readonly env: NodeJS.ProcessEnv,
  ) {}

  static async start(
    box: Sandbox,
    { settings, env, flags = ['--disable-workspace-trust'], install = true }: EditorChoices = {},
  ) {
    const variables = { ...box.env, EXTENSIONS_GALLERY: '{}', NODE_COMPILE_CACHE: inCache('node'), ...env };
    const editor = new Editor(box, flags, variables);
    editor.configure(settings);
    box.write('editor/config.yaml', 'auth: none\n');
    if (install) editor.#installThisBuild();
    await editor.launch();
    editor.context = await openProfile(box, editor.#address);
    box.defer(() => editor.context.close());
    for (const blank of editor.context.pages()) await blank.close();
    const note = (text: string) => editor.#log.push(`${new Date().toISOString()} ${text}`);
    editor.context.on('console', message => note(message.text()));
    editor.context.on('weberror', error => note(String(error.error().stack)));
    await editor.context.addInitScript(STILL_WORKBENCH);
    editor.context.setDefaultTimeout(45_000);
    return editor;
  }

  get #command(): [string, string[]] {
    const [program = '', entry = ''] = codeServer();
    const at = (name: string) => path.join(this.box.root, 'editor', name);
    return [
      program,
      [entry, '--config', at('config.yaml'), '--user-data-dir', at('data'), '--extensions-dir', at('extensions')],
    ];
  }

  configure(settings?: object) {
    this.box.write('editor/data/User/settings.json', JSON.stringify({ ...quietSettings, ...settings }));
  }

  install(vsix: string) {
    const [program, args] = this.#command;
    execFileSync(program, [...args, '--install-extension', vsix, '--force'], { env: this.env, stdio: 'ignore' });
  }

  /** Installs the VSIX once, and from then on copies what that left. */
  #installThisBuild() {
    const extensions = path.join(this.box.root, 'editor/extensions');
    const kept = inCache('extensions', String(fs.statSync(vsixPath).mtimeMs));
    if (fs.existsSync(kept)) return fs.cpSync(kept, extensions, { recursive: true });
    this.install(vsixPath);
    fs.rmSync(path.dirname(kept), { recursive: true, force: true });
    fs.cpSync(extensions, `${kept}.part`, { recursive: true });
    fs.renameSync(`${kept}.part`, kept);
  }

  async launch() {
    const [program, args] = this.#command;
    const serve = [
      '--bind-addr',
      this.#address,
      '--disable-telemetry',
      '--disable-update-check',
      '--disable-proxy',
      '--ignore-last-opened',
      ...this.flags,
    ];
    this.process = spawn(program, [...args, ...serve], {
      env: this.env,
      detached: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    let output = '';
    this.process.stdout?.on('data', chunk => (output += chunk));
    this.#address = await until(() => /listening on http:\/\/([\d.:]+)/.exec(output)?.[1]);
  }

  /** Ends every window and the editor's whole process group. */
  async quit() {
    for (const page of this.context.pages()) await page.close();
    signal(-Number(this.process.pid), 'SIGKILL');
    await once(this.process, 'exit');
    for (const pid of this.extensionHosts()) signal(pid, 'SIGKILL');
  }

  /** A screenshot of each window, the browser's console, and how far each webview has loaded. A frozen page gives less. */
  async saveEvidence(prefix: string) {
    const marks = `performance.getEntriesByType('mark').map(mark => mark.name + ' ' + Math.round(mark.startTime))`;
    for (const [index, page] of this.context.pages().entries()) {
      await page.screenshot({ path: `${prefix}-${index}.png`, timeout: 5000 }).catch(() => {});
      for (const frame of page.frames()) {
        const noted = frame.evaluate<string[]>(marks).then(all => this.#log.push(frame.url(), ...all));
        await settlesWithin(noted, 1000);
      }
    }
    fs.writeFileSync(`${prefix}.log`, this.#log.join('\n'));
  }

  extensionHosts() {
    return this.box.programs(/--type=extensionHost/);
  }

  async open(folderOrWorkspace: string, { language }: { language?: string } = {}) {
    const before = this.extensionHosts();
    const window = new EditorWindow(await this.context.newPage());
    // A language pack is in the Marketplace. Extensions follow this variable, which is what the pack would set.
    // It is text, because tsx adds a helper to a function that the page does not have.
    if (language)
      await window.page.addInitScript(
        `Object.defineProperty(globalThis, '_VSCODE_NLS_LANGUAGE', { get: () => ${JSON.stringify(language)}, set() {} })`,
      );
    await window.page.goto(
      `${this.origin}/?${new URLSearchParams({ [folderOrWorkspace.endsWith('.code-workspace') ? 'workspace' : 'folder']: folderOrWorkspace })}`,
    );
    // On a first visit the workbench sometimes misses a workspace file's folders. It has them in its cache by the second.
    if (folderOrWorkspace.endsWith('.code-workspace'))
      await until(() =>
        window.page
          .locator('.explorer-folders-view')
          .waitFor({ timeout: 8000 })
          .then(
            () => true,
            () => window.page.reload().then(() => false),
          ),
      );
    window.hostPid = await until(() => this.extensionHosts().find(pid => !before.includes(pid)));
    return window;
  }
}
