// What the user waits for in the editor: the extension's start, and the files after `@`.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { Editor } from '../support/editor.mjs';
import { codeServer } from '../tools/programs.mjs';
import { emptyNode, inSandbox, interleave, ratioRow, timed } from './measure.mjs';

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
    const watch = await window.composer.evaluateHandle(timeUntilOnTop, name);
    await window.composer.fill(`@${name}`);
    return watch.evaluate(({ ms }) => ms);
  };
  const firstMs = await find();
  const later = await interleave(
    21,
    () => sleep(300).then(find),
    () => sleep(100).then(emptyNode(box)),
  );
  const [listingMs] = await interleave(3, () => timed(() => execFileSync('find', [folder], { stdio: 'ignore' })));
  return [
    ratioRow('The first `@` among 200,000 files', [firstMs, listingMs], 'ms', '`find`', 10),
    ratioRow('Each later `@` among them', later, 'ms', '`node -e 0`', 1.5),
  ];
}

/** Runs in the page, from the next input on, so that the driver's own round trips are not timed. */
const timeUntilOnTop = (box, name) => ({
  ms: new Promise(resolve => {
    let start;
    box.addEventListener('input', ({ timeStamp }) => (start = timeStamp), { once: true });
    const observer = new MutationObserver(() => {
      if (!document.querySelector('[role="option"]')?.textContent.startsWith(name)) return;
      observer.disconnect();
      resolve(performance.now() - start);
    });
    observer.observe(document.body, { childList: true, subtree: true, characterData: true });
  }),
});

async function measureActivation(box) {
  const window = await (await Editor.start(box)).open(box.workspace());
  await window.seeStatus('Connected');
  const times = await interleave(
    7,
    () => activationMs(window),
    () => sleep(3000).then(emptyNode(box, codeServer()[0])),
  );
  return [ratioRow('Loading and activating the extension', times, 'ms', "`node -e 0` on the editor's Node", 0.8)];
}

export default async () => [...(await inSandbox(measureActivation)), ...(await inSandbox(measureMentions))];
