/* global after, it */
const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const vscode = require('vscode');
const { WebSocketServer } = require('ws');
const { extension, folder, inFolder, run, until } = require('./support.cjs');

const appServerPid = () => JSON.parse(fs.readFileSync(inFolder('.craft/appserver.lock'), 'utf8')).pid;
const linkBundle = path.join(extension.extensionPath, 'dist', 'editorLink.js');

after(() => run('stopHub'));

it('registers every command that the manifest lists, without loading the language client', async () => {
  await extension.activate();
  const registered = await vscode.commands.getCommands();
  assert.deepEqual(
    extension.packageJSON.contributes.commands
      .map(({ command }) => command)
      .filter(command => !registered.includes(command)),
    [],
  );
  assert.equal(require.cache[linkBundle], undefined);
});

it('sets up, restarts, stops and starts the runtime', async () => {
  assert.equal(fs.existsSync(inFolder('.craft')), false);
  await run('setUp');
  const first = appServerPid();
  await run('restart');
  assert.notEqual(appServerPid(), first);
  await run('stop');
  assert.equal(fs.existsSync(inFolder('.craft/appserver.lock')), false);
  await run('start');
  assert.ok(appServerPid() > 0);
});

it("leaves the active folder's runtime alone when a tree row is lost on the way", async () => {
  await run('setUp');
  const pid = appServerPid();
  for (const command of ['stop', 'restart']) await vscode.commands.executeCommand(`dotcraft.${command}`, undefined);
  assert.equal(appServerPid(), pid);
});

it('creates the agents file, as JSON with comments', async () => {
  await run('openAgentsFile');
  const { fileName, languageId } = vscode.window.activeTextEditor.document;
  assert.equal(path.relative(os.homedir(), fileName), path.join('.craft', 'acp-agents.json'));
  assert.equal(languageId, 'jsonc');
});

it('takes from an AppServer only timely, versioned edits to open files within the folder', async () => {
  const outside = path.join(path.dirname(folder.uri.fsPath), 'outside');
  fs.mkdirSync(outside);
  fs.symlinkSync(outside, inFolder('door'), 'junction');
  const files = [inFolder('inside.txt'), path.join(outside, 'a.txt'), inFolder('door', 'b.txt')];
  const documents = [];
  for (const file of files) {
    fs.writeFileSync(file, 'old');
    documents.push((await vscode.window.showTextDocument(vscode.Uri.file(file), { preview: false })).document);
  }

  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const replies = [];
  let send;
  server.on('connection', socket => {
    send = message => socket.send(JSON.stringify({ jsonrpc: '2.0', ...message }));
    socket.on('message', data => {
      const { id, method, result } = JSON.parse(data);
      if (!method) replies[id] = result;
      else if (id !== undefined) send({ id, result: { capabilities: {} } });
    });
  });
  const channel = vscode.window.createOutputChannel('Link test', { log: true });
  const link = await require(linkBundle).openLink({
    url: `ws://127.0.0.1:${server.address().port}`,
    folder,
    pingMs: 60_000,
    channel,
    log() {},
    onClosed() {},
  });
  const applies = async (change, more) => {
    const id = replies.length;
    send({ id, method: 'workspace/applyEdit', params: { edit: { documentChanges: [change] }, ...more } });
    await until(() => replies[id]);
    return replies[id].applied;
  };
  const edit = ({ uri, version }, stale = 0) => ({
    textDocument: { uri: uri.toString(), version: version + stale },
    edits: [{ range: { start: { line: 0, character: 0 }, end: { line: 0, character: 3 } }, newText: 'new' }],
  });
  const create = { kind: 'create', uri: vscode.Uri.file(inFolder('created.txt')).toString() };
  const refused = [
    await applies(edit(documents[1])),
    await applies(edit(documents[2])),
    await applies(edit(documents[0], 1)),
    await applies(edit(documents[0]), { notAfter: 1 }),
    await applies(create),
  ];
  assert.deepEqual(refused, Array(5).fill(false));
  assert.equal(await applies(edit(documents[0])), true);
  assert.deepEqual(
    files.map(file => fs.readFileSync(file, 'utf8')),
    ['new', 'old', 'old'],
  );
  assert.equal(fs.existsSync(inFolder('created.txt')), false);
  link.close();
  server.close();
});
