import path from 'node:path';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { inRoot } from '../tools/project.mjs';
import { Editor } from './editor.mjs';
import { Sandbox } from './sandbox.mjs';

/** One editor for a whole file, since each boot takes ten seconds. A failed test leaves screenshots in `out/`. */
export function editorSuite(prepare = () => ({})) {
  const suite = { box: new Sandbox() };
  beforeAll(async () => (suite.editor = await Editor.start(suite.box, await prepare(suite))));
  afterEach(async ({ task }) => {
    const pages = task.result.state === 'fail' ? suite.editor.context.pages() : [];
    for (const [index, page] of pages.entries())
      await page.screenshot({
        path: path.join(inRoot('out'), `${task.name.replace(/\W+/g, '-').slice(0, 40)}-${index}.png`),
      });
  });
  afterAll(() => suite.box.dispose());
  return suite;
}
