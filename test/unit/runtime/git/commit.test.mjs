import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { hookGate } from '../../../support/hooks.mjs';
import { until } from '../../../support/sandbox.mjs';
import { worktreeProject } from '../../../support/worktreeProject.mjs';

/** A repository whose threads work in the folder itself. */
async function project() {
  const made = await worktreeProject({ a: 'old', b: 'old', c: 'old' });
  async function threadWriting(files) {
    const viewer = await made.agentWrites(undefined, made.folder, files);
    const { threadId } = viewer;
    return {
      commit: message => viewer.client.request('thread/commit', { threadId, message }),
      stop: () => viewer.client.request('job/stop', { threadId }),
    };
  }
  const committed = (ref = 'HEAD') => ['a', 'b', 'c'].map(file => made.folder.git('show', `${ref}:${file}`));
  return { ...made, threadWriting, committed };
}

test('two threads that commit at once both stay', async () => {
  const { box, folder, hook, threadWriting, committed } = await project();
  const threads = [await threadWriting({ a: 'one' }), await threadWriting({ b: 'two' })];
  const slow = hookGate(box);
  hook('pre-commit', slow.script);
  const commits = threads.map(thread => thread.commit('Work'));
  await slow.reached(2);
  slow.open();
  await Promise.all(commits);
  expect([committed(), folder.changes()]).toEqual([['one', 'two', 'old'], '']);
});

test.each(['pre-commit', 'post-commit'])("the user's commit during our %s hook stays, and so does ours", async name => {
  const { box, folder, hook, threadWriting, committed } = await project();
  const thread = await threadWriting({ a: 'thread' });
  const slow = hookGate(box);
  hook(name, `[ -n "$(git log -1 --format=%s | grep Mine)" ] || { ${slow.script}; }`);
  const committing = thread.commit('Work');
  await slow.reached();
  if (name === 'post-commit') await until(() => folder.changes() === '');
  folder.write({ c: 'mine' });
  folder.git('add', 'c');
  folder.git('-c', 'core.hooksPath=none', 'commit', '-qm', 'Mine');
  slow.open();
  await committing;
  expect([committed(), folder.changes()]).toEqual([['thread', 'old', 'mine'], '']);
});

test('a commit of the user that comes just before git starts is not reverted', async () => {
  const { box, folder, threadWriting, committed } = await project();
  const thread = await threadWriting({ a: 'thread' });
  // Git runs this as it writes our own index, which is after `HEAD` was read.
  const once = path.join(box.root, 'once');
  const mine = 'printf mine > c; git -c core.hooksPath=none commit -qm Mine c';
  const script = `#!/bin/sh\ncase $GIT_INDEX_FILE in *index-*) mkdir '${once}' 2>/dev/null || exit 0; unset GIT_INDEX_FILE; ${mine};; esac\n`;
  box.write(path.join(folder.root, '.git/hooks/post-index-change'), script, { mode: 0o755 });
  await thread.commit('Work');
  expect(folder.git('log', '--format=%s')).toBe('Work\nMine\nStart\n');
  expect([committed(), folder.changes()]).toEqual([['thread', 'old', 'mine'], '']);
});

test('a switch to another branch meanwhile commits nothing on either', async () => {
  const { box, folder, hook, threadWriting, committed } = await project();
  folder.git('switch', '-qc', 'other');
  folder.commit({ c: 'other' });
  folder.git('switch', '-q', 'main');
  const thread = await threadWriting({ a: 'thread' });
  const slow = hookGate(box);
  hook('pre-commit', slow.script);
  const committing = thread.commit('Work');
  await slow.reached();
  folder.git('switch', '-q', 'other');
  slow.open();
  await expect(committing).rejects.toThrow('went to another branch');
  expect([committed('main'), committed('other'), folder.changes()]).toEqual([
    ['old', 'old', 'old'],
    ['old', 'old', 'other'],
    ' M a\n',
  ]);
});

test('a stop after the commit is made reports the commit, and leaves an index that matches it', async () => {
  const { box, folder, hook, threadWriting } = await project();
  const thread = await threadWriting({ a: 'thread' });
  const slow = hookGate(box);
  hook('post-commit', slow.script);
  const committing = thread.commit('Work');
  await slow.reached();
  await thread.stop();
  expect((await committing).commit).toBe(folder.git('rev-parse', 'HEAD').trim());
  expect(folder.changes()).toBe('');
});

test('nothing is committed while another git holds the index', async () => {
  const { folder, threadWriting, committed } = await project();
  const thread = await threadWriting({ a: 'thread' });
  fs.writeFileSync(path.join(folder.root, '.git/index.lock'), '');
  await expect(thread.commit('Work')).rejects.toThrow('index.lock');
  expect(committed()).toEqual(['old', 'old', 'old']);
});

describe('where a hook formats the files, as lint-staged does', () => {
  const FORMAT = 'for f in $(git diff --cached --name-only); do sed -i s/thread/THREAD/ $f; git add $f; done';

  test('a commit whose message was refused can be made again', async () => {
    const { folder, hook, threadWriting, committed } = await project();
    const thread = await threadWriting({ a: 'thread' });
    hook('pre-commit', FORMAT);
    hook('commit-msg', 'grep -q ^feat "$1"');
    await expect(thread.commit('Work')).rejects.toThrow('did not make the commit');
    await thread.commit('feat: work');
    expect([committed(), folder.changes()]).toEqual([['THREAD', 'old', 'old'], '']);
  });

  test("a commit that the user's has overtaken is made again", async () => {
    const { box, folder, hook, threadWriting, committed } = await project();
    const thread = await threadWriting({ a: 'thread' });
    const slow = hookGate(box);
    hook('pre-commit', `${FORMAT}; ${slow.script}`);
    const committing = thread.commit('Work');
    await slow.reached();
    folder.write({ c: 'mine' });
    folder.git('-c', 'core.hooksPath=none', 'commit', '-qm', 'Mine', 'c');
    slow.open();
    await committing;
    expect([committed(), folder.changes()]).toEqual([['THREAD', 'old', 'mine'], '']);
  });
});
