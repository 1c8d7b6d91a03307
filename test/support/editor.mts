import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { chromium as playwright, type BrowserContext } from 'playwright-core';
import { chromium, codeServer } from '../tools/programs.mjs';
import { vsixPath } from '../../scripts/project.mjs';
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
};

const offlineFlags = [
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

export const launchBrowser = () => playwright.launch({ executablePath: chromium(), args: offlineFlags });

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
  origin = '';

  private constructor(
    readonly box: Sandbox,
    readonly flags: string[],
    readonly env: NodeJS.ProcessEnv,
  ) {}

  static async start(
    box: Sandbox,
    { settings, env, flags = ['--disable-workspace-trust'], install = true }: EditorChoices = {},
  ) {
    const editor = new Editor(box, flags, { ...box.env, EXTENSIONS_GALLERY: '{}', ...env });
    editor.configure(settings);
    box.write('editor/config.yaml', 'auth: none\n');
    if (install) editor.install(vsixPath);
    const [browser] = await Promise.all([launchBrowser(), editor.launch()]);
    box.defer(() => browser.close());
    editor.context = await browser.newContext({
      viewport: { width: 1280, height: 860 },
      permissions: ['clipboard-read', 'clipboard-write'],
    });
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

  async launch() {
    const [program, args] = this.#command;
    const address = this.origin ? new URL(this.origin).host : '127.0.0.1:0';
    const serve = [
      '--bind-addr',
      address,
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
    this.origin = await until(() => /listening on (http:\/\/[\d.:]+)/.exec(output)?.[1]);
  }

  /** Ends every window and the editor's whole process group. */
  async quit() {
    for (const page of this.context.pages()) await page.close();
    signal(-Number(this.process.pid), 'SIGKILL');
    await once(this.process, 'exit');
    for (const pid of this.extensionHosts()) signal(pid, 'SIGKILL');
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
