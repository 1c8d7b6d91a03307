// From the click on Review All until the first file's diff shows, and from Next Files until the next part's does.
import { Editor } from '../support/editor.mjs';
import { ReviewPage } from '../support/editorReview.mjs';
import { dialFolder, inSandbox, interleave, ratioRow, runTurn, startThread, timed } from './measure.mjs';
import { fileName, repositoryOf } from './repository.mjs';

async function measure(box) {
  box.useFakeAgent();
  const { root } = repositoryOf(box, 1000);
  const window = await (await Editor.start(box)).open(root);
  await window.seeStatus('Connected');
  await window.showSidebar();
  const client = await dialFolder(box, root);
  box.defer(() => client.close());
  let round = 0;
  let largeThread;
  // Each round has a thread of its own, so that the editor has none of its files yet.
  const opening = count => async () => {
    const [threadId, mark] = [await startThread(client), `round${++round}x`];
    await client.request('thread/rename', { threadId, displayName: mark });
    await runTurn(client, threadId, `sh git ls-files | head -${count} | xargs sed -i 1s/.*/${mark}/`);
    if (count === 1000) largeThread = mark;
    await window.row('Threads', mark).click();
    await window.seeInChat(`Changed ${count} files`, '.changes');
    const ms = await timed(async () => {
      await window.button('Review All').click();
      await new ReviewPage(window.page).line(mark).waitFor({ timeout: 240_000 });
    });
    await window.tidy();
    return ms;
  };
  // VS Code lets go of a review's files only as it opens the next, so the one after the large one does not count.
  const [large, , small] = await interleave(3, opening(1000), opening(10), opening(10));
  await window.row('Threads', largeThread).click();
  await window.seeInChat('Changed 1000 files', '.changes');
  await window.button('Review All').click();
  const review = new ReviewPage(window.page);
  const files = Array.from({ length: 1000 }, (_, index) => fileName(index)).sort();
  const [next] = await interleave(7, async () => {
    await review.lenses('Mark as Viewed').first().waitFor();
    const [range, last] = /Files \d+–(\d+)/.exec(await window.tab('Files ').innerText());
    await review.statusItem(range).waitFor();
    return timed(async () => {
      await review.statusItem('Next Files').click();
      await window.page.locator(`.editor.modified [data-uri*="${files[last]}"] .view-line`).first().waitFor();
    });
  });
  return [
    ratioRow('Opening a review of 1,000 files, to its first diff', [large, small], 'ms', '10 files', 2),
    ratioRow("Going on to its next part, to that part's first diff", [next, small], 'ms', '10 files', 2),
  ];
}

export default () => inSandbox(measure);
