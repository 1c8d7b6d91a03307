import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { FileSession } from '../../../src/runtime/checkouts/files/fileSession';
import { WorkspaceFiles } from '../../../src/runtime/checkouts/files/workspaceFiles';
import { EditorLink } from '../../../src/server/editorLink';
import { minimalEdits } from '../../../src/server/textEdits';
import { createConnection } from '../../../src/transport/connection';
import { memoryTransports } from '../../support/memoryTransports.mjs';
import { sandbox } from '../../support/fixtures.mjs';

function setUp(contents = { 'a.txt': 'one\ntwo\n' }, timeoutMs = 10_000) {
  const box = sandbox();
  const root = box.folder('project', contents);
  const files = new WorkspaceFiles(root);
  const file = path.join(root, 'a.txt');
  /** An LSP client with a.txt open. */
  async function editor(text, { dirty = true, plain = false } = {}) {
    const { client, server } = memoryTransports();
    new EditorLink(server, files, timeoutMs);
    const connection = createConnection(client);
    const uri = pathToFileURL(file).href;
    const window = { text, dirty, version: 1, close: () => client.destroy() };
    window.announce = () =>
      connection.sendNotification('textDocument/didChange', {
        textDocument: { uri, version: window.version },
        contentChanges: [{ text: window.text }],
      });
    window.type = more => Object.assign(window, { text: window.text + more, version: window.version + 1, dirty: true });
    if (!plain)
      connection.onRequest(
        'dotcraft/documentState',
        async () => (await window.onAsk?.(), { version: window.version, dirty: window.dirty }),
      );
    connection.onRequest(
      'workspace/applyEdit',
      async ({
        edit: {
          documentChanges: [{ textDocument, edits }],
        },
      }) => {
        await window.onEdit?.();
        if (textDocument.version !== window.version) return { applied: false };
        Object.assign(window, {
          edits,
          text: TextDocument.applyEdits(TextDocument.create(uri, '', 0, window.text), edits),
        });
        return { applied: true };
      },
    );
    connection.listen();
    await connection.sendNotification('textDocument/didOpen', {
      textDocument: { uri, languageId: 'text', version: 1, text },
    });
    window.capabilities = (await connection.sendRequest('initialize', {})).capabilities;
    box.defer(window.close);
    return window;
  }
  return { box, root, file, editor, session: new FileSession(files), disk: () => fs.readFileSync(file, 'utf8') };
}

describe('in an editor', () => {
  test('a read waits for typing that is still on its way, and a write touches only its line', async () => {
    const { session, editor, disk } = setUp();
    const window = await editor('one\ntwo\n');
    window.type('three\n').onAsk = () => setImmediate(() => setImmediate(window.announce));
    expect(await session.read('a.txt')).toBe('one\ntwo\nthree\n');
    await session.write('a.txt', 'one\n2\nthree\n');
    expect(window.edits).toEqual([
      { range: { start: { line: 1, character: 0 }, end: { line: 2, character: 0 } }, newText: '2\n' },
    ]);
    expect(window.capabilities.textDocumentSync.change).toBe(2);
    expect(disk()).toBe('one\ntwo\n');
  });

  test.each(['before the write', 'while the edit travels', 'after a plan that is written despite a fresh read'])(
    'typing %s is never overwritten',
    async when => {
      const { session, editor, file } = setUp();
      const window = await editor('one\n');
      await session.read('a.txt');
      session.notePlanned({ path: file, oldText: 'one\n', newText: 'ONE\n' });
      if (when.startsWith('while')) window.onEdit = () => window.type('mine');
      else await window.type('mine').announce();
      if (when.startsWith('after')) await session.read('a.txt');
      await expect(session.write('a.txt', 'ONE\n')).rejects.toThrow('Read it again');
      expect(window.text).toBe('one\nmine');
    },
  );

  test('a whole-file write is refused when the file has changed since the model saw it on disk', async () => {
    const { session, box, disk } = setUp();
    session.noteDiskRead('a.txt');
    box.write('project/a.txt', 'typed and saved');
    session.noteRewrite('a.txt', true);
    await session.read('a.txt');
    await expect(session.write('a.txt', 'x')).rejects.toThrow('Read it again');
    session.noteDiskRead('a.txt');
    await session.write('a.txt', 'x');
    expect(disk()).toBe('x');
  });

  test('unsaved text that the agent never read is not overwritten', async () => {
    const { session, editor } = setUp();
    await editor('unsaved\n');
    await expect(session.write('a.txt', 'x')).rejects.toThrow('Read it again');
  });

  test('a window that does not answer fails the write, and one that has closed leaves it to the disk', async () => {
    const { session, editor, disk } = setUp(undefined, 1000);
    const window = await editor('one\ntwo\n', { dirty: false });
    window.onEdit = () => new Promise(() => {});
    await expect(session.write('a.txt', 'late')).rejects.toThrow('did not answer in time');
    expect(disk()).toBe('one\ntwo\n');
    window.onEdit = () => window.close();
    await session.write('a.txt', 'from disk');
    expect(disk()).toBe('from disk');
  });

  test('a frozen window holds up no write to a file that it does not have open', async () => {
    const { session, editor, root } = setUp();
    const window = await editor('one\ntwo\n');
    window.onAsk = window.onEdit = () => new Promise(() => {});
    const stuck = session.write('a.txt', 'waits');
    await session.write('b.txt', 'goes through');
    expect(fs.readFileSync(path.join(root, 'b.txt'), 'utf8')).toBe('goes through');
    window.close();
    await stuck;
  });

  test("one window's unsaved text wins over a saved one, and two different ones are refused", async () => {
    const { session, editor } = setUp();
    const [saved] = [await editor('one\ntwo\n', { dirty: false }), await editor('left\n')];
    expect(await session.read('a.txt')).toBe('left\n');
    await saved.type('right').announce();
    await expect(session.read('a.txt')).rejects.toThrow('Two editor windows');
    await expect(session.write('a.txt', 'x')).rejects.toThrow('Two editor windows');
  });

  test('a saved buffer that lags behind the disk is passed over', async () => {
    const { session, editor } = setUp();
    await editor('older\n', { dirty: false });
    expect(await session.read('a.txt')).toBe('one\ntwo\n');
  });

  test('a plain LSP client works too', async () => {
    const { session, editor } = setUp();
    const window = await editor('one\ntwo\n', { plain: true });
    await window.type('typed').announce();
    expect(await session.read('a.txt')).toBe('one\ntwo\ntyped');
  });

  test('edits always lead to the target', () => {
    const text = fc
      .array(fc.constantFrom('a', 'b', '🌍', '\n', '\r\n'), { maxLength: 30 })
      .map(parts => parts.join(''));
    fc.assert(
      fc.property(text, text, (from, to) => {
        const document = TextDocument.create('file:///a', '', 1, from);
        expect(TextDocument.applyEdits(document, minimalEdits(document, to))).toBe(to);
      }),
      { seed: 6, numRuns: 300 },
    );
  });
});
