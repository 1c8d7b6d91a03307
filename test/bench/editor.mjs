import { setTimeout as sleep } from 'node:timers/promises';
import { Editor } from '../support/editor.mjs';
import { until } from '../support/sandbox.mjs';
import { codeServer } from '../tools/programs.mjs';
import { FLAT } from './growth.mjs';
import {
  dialFolder,
  emptyNode,
  inSandbox,
  interleave,
  limitRow,
  median,
  ratioRow,
  runTurn,
  startThread,
} from './measure.mjs';

const DELTAS = 600;

/** VS Code's own figure: loading the bundle and running `activate`. */
async function activationMs(window) {
  await window.page.reload();
  await window.seeStatus('Connected');
  await window.command('Developer: Show Running Extensions');
  const ms = parseInt(
    (
      await window.page
        .locator('.runtime-extensions-editor .extension')
        .filter({ hasText: 'DotCraft Hub' })
        .locator('.activation-time')
        .innerText()
    ).replace(/\D+/, ''),
  );
  await window.command('View: Close All Editors');
  return ms;
}

const FILES = 200_000;

/** From the key to the right file on top of the list, for names of which none was sought before. */
async function measureMentions(box) {
  const folder = box.workspace('large');
  const nameOf = index => `file${index}.ts`;
  for (let index = 0; index < FILES; index++) box.write(`large/packages/p${index % 2000}/${nameOf(index)}`, '');
  box.useFakeAgent();
  const settings = { 'files.watcherExclude': { '**/packages/**': true } };
  const window = await (await Editor.start(box, { settings })).open(folder);
  await window.seeStatus('Connected');
  await window.newThread();
  let sought = FILES;
  const find = async () => {
    const name = nameOf(--sought);
    const start = performance.now();
    await window.composer.fill(`@${name}`);
    await window.composer.evaluate(topSuggestionIs, name);
    return performance.now() - start;
  };
  const firstMs = await find();
  const [laterMs] = await interleave(21, () => sleep(300).then(find));
  return [
    limitRow('The first `@` among 200,000 files', firstMs, 'ms', 5000),
    limitRow('Each later `@` among them', laterMs, 'ms', 200),
  ];
}

/** Runs in the page. The driver's own waiting looks too seldom to time this. */
const topSuggestionIs = (box, name) =>
  new Promise(resolve => {
    const look = () =>
      document.querySelector('[role="option"]')?.textContent.startsWith(name) && resolve(observer.disconnect());
    const observer = new MutationObserver(look);
    observer.observe(box.parentElement, { childList: true, subtree: true, characterData: true });
    look();
  });

async function measure(box) {
  const folder = box.workspace();
  box.useFakeAgent();
  const window = await (await Editor.start(box)).open(folder);
  await window.seeStatus('Connected');
  const [activation, editorNode, ownNode] = await interleave(
    7,
    () => activationMs(window),
    () => sleep(3000).then(emptyNode(box, codeServer()[0])),
    emptyNode(box),
  );

  const client = await dialFolder(box, folder);
  box.defer(() => client.close());
  const devtools = await window.page.context().newCDPSession(window.page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () =>
    (await devtools.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value * 1000;
  const busyDuring = async work => {
    const before = await busyMs();
    await work();
    return (await busyMs()) - before;
  };
  await window.showSidebar();

  /** With every item loaded into the page, as after scrolling to the top and back. */
  async function costPerDelta(items) {
    const threadId = await startThread(client);
    await client.request('thread/rename', { threadId, displayName: `Size ${items}.` });
    for (let turn = 0; turn < items / 50; turn++) await runTurn(client, threadId, 'items 49');
    await window.row('Threads', `Size ${items}.`).click();
    const transcript = window.chat.locator('.transcript');
    await window.chat.locator('.older').waitFor();
    await until(
      () => transcript.evaluate(element => ((element.scrollTop = 0), !element.querySelector('.older'))),
      240_000,
    );
    if ((await window.chat.locator('.row').count()) !== items) throw new Error('Not every item is loaded.');
    await window.chat.locator('.to-end button').click();
    const samples = [];
    for (let round = 0; round < 4; round++)
      samples.push(await busyDuring(() => runTurn(client, threadId, `stream ${DELTAS} 200`)));
    return median(samples.slice(1)) / DELTAS;
  }
  const [small, large] = [await costPerDelta(1000), await costPerDelta(10_000)];
  // The workbench has bursts of its own, which a median leaves out.
  const [idleMs] = await interleave(9, () => busyDuring(() => sleep(2000)));
  return [
    ratioRow(
      'Loading and activating the extension',
      [activation, editorNode],
      'ms',
      "`node -e 0` on the editor's Node",
      1,
    ),
    ratioRow('The same, against the Node of the other rows', [activation, ownNode], 'ms', '`node -e 0`', 1),
    ratioRow('Page CPU per delta, 10,000 items loaded', [large, small], 'ms', '1,000 items', FLAT),
    limitRow('Idle CPU of the window, 10,000 items loaded', idleMs / 20, '%', 1),
  ];
}

export default async () => [...(await inSandbox(measure)), ...(await inSandbox(measureMentions))];
