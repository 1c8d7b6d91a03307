import fs from 'node:fs';
import { afterAll, afterEach, beforeAll, beforeEach } from 'vitest';
import { inRoot } from '../../scripts/project.mjs';
import { Editor, type EditorChoices } from './editor.mjs';
import type { EditorWindow } from './editorWindow.mjs';
import { Sandbox } from './sandbox.mjs';

/**
 * One editor for a whole file, since each boot takes ten seconds. A failed test leaves screenshots and a log in `out/`, and the
 * next one gets the sandbox as it was before the first test, with `prepare` run again and a new editor.
 */
export function editorSuite(
  prepare: (suite: { box: Sandbox }) => Promise<EditorChoices | void> | EditorChoices | void = () => {},
) {
  const box = new Sandbox();
  const pristine = `${box.root}-pristine`;
  const copy = (from: string, to: string) => fs.cpSync(from, to, { recursive: true, verbatimSymlinks: true });
  let editor: Editor | undefined;
  let kept: { folder: string; window: EditorWindow } | undefined;
  const suite = {
    box,
    get editor() {
      return editor as Editor;
    },
    /** The only window, connected to `folder`, with no tab and no notification. The last test's is used again if it can be. */
    async windowOn(folder: string) {
      const reused = kept?.folder === folder && !kept.window.page.isClosed() ? kept.window : undefined;
      for (const page of suite.editor.context.pages()) if (page !== reused?.page) await page.close();
      kept = { folder, window: reused ?? (await suite.editor.open(folder)) };
      await kept.window.seeStatus('Connected');
      await kept.window.tidy();
      return kept.window;
    },
  };
  const start = async () => void (editor ??= await Editor.start(box, (await prepare(suite)) ?? {}));
  beforeAll(() => {
    copy(box.root, pristine);
    return start();
  });
  beforeEach(start);
  afterEach(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    const name = task.name.replace(/\W+/g, '-').slice(0, 40);
    await editor?.saveEvidence(inRoot('out', name));
    editor = kept = undefined;
    await box.dispose();
    copy(pristine, box.root);
  });
  afterAll(async () => {
    fs.rmSync(pristine, { recursive: true, force: true });
    await box.dispose();
  });
  return suite;
}
