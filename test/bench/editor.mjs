import { setTimeout as sleep } from 'node:timers/promises';
import { Editor } from '../support/editor.mjs';
import { until } from '../support/sandbox.mjs';
import { FLAT } from './growth.mjs';
import { dialFolder, inSandbox, interleave, limitRow, median, ratioRow, runTurn, startThread } from './measure.mjs';

const DELTAS = 600;

async function measure(box) {
  const folder = box.workspace();
  box.useFakeAgent();
  const window = await (await Editor.start(box)).open(folder);
  await window.seeStatus('Connected');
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
    ratioRow('Page CPU per delta, 10,000 items loaded', [large, small], 'ms', '1,000 items', FLAT),
    limitRow('Idle CPU of the window, 10,000 items loaded', idleMs / 20, '%', 1),
  ];
}

export default () => inSandbox(measure);
