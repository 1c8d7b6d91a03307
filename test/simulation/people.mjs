// What the user and a colleague do with git, whatever the runtime is doing.
import { execFileSync } from 'node:child_process';
import { attempt, MEND } from './world.mjs';

const sh = ({ root }, script) => execFileSync('sh', ['-ec', script], { cwd: root });

export function commitAll({ folder }) {
  folder.git('add', '-A');
  attempt(() => folder.git('commit', '-qm', 'Mine'));
}

export function goToMain(world) {
  if (attempt(() => world.folder.git('switch', '-q', 'main')) !== undefined) return;
  commitAll(world);
  world.folder.git('switch', '-q', 'main');
}

function mergeInto(world, tree, ...args) {
  if (attempt(() => tree.git('merge', '-q', '--no-edit', ...args)) !== undefined) return;
  world.resolve(tree);
  tree.git('commit', '-q', '--allow-empty', '-m', 'Merge');
}

export function pull(world) {
  goToMain(world);
  commitAll(world);
  world.folder.git('fetch', '-q', '--prune');
  mergeInto(world, world.folder, 'origin/main');
}

export function mendMain(world) {
  goToMain(world);
  sh(world.folder, MEND);
  commitAll(world);
}

function colleagueOn({ colleague }, branch) {
  colleague.git('fetch', '-q', '--prune');
  colleague.git('switch', '-qC', 'work', `origin/${branch}`);
}

function colleagueCommits(world, branch) {
  const mark = world.mark('C');
  colleagueOn(world, branch);
  sh(world.colleague, world.editScript(mark));
  world.colleague.commit();
  world.colleague.git('push', '-q', 'origin', `work:${branch}`);
  return mark;
}

const withPullRequest = world => world.random.pick(world.threads.filter(thread => thread.pullRequest));

const deeds = {
  edit: world => sh(world.folder, world.editScript(world.mark('U'))),
  stage: ({ folder }) => folder.git('add', '-A'),
  commit(world) {
    deeds.edit(world);
    commitAll(world);
  },
  commitStaged: ({ folder }) => attempt(() => folder.git('commit', '-qm', 'Staged')),
  switch: ({ folder, random }) => attempt(() => folder.git('switch', '-q', random.pick(['main', 'side']))),
  stash: ({ folder }) => folder.git('stash', '-q', '--include-untracked'),
  dropStash: ({ folder }) => folder.git('stash', 'clear'),
  gc: ({ folder }) => folder.git('gc', '-q', '--prune=now'),
  breakBranch({ folder }) {
    folder.write({ broken: '' });
    folder.git('add', 'broken');
    attempt(() => folder.git('commit', '-qm', 'Oops', 'broken'));
  },
  pull,
  push: ({ folder }) => attempt(() => folder.git('push', '-q', 'origin', 'main')),
  colleaguePushes: world => colleagueCommits(world, 'main'),
  reviewerPushes(world) {
    const thread = withPullRequest(world);
    thread?.others.add(colleagueCommits(world, thread.pullRequest));
  },
  colleagueSquashes(world) {
    const { colleague, folder, random } = world;
    const thread = withPullRequest(world);
    if (!thread) return;
    colleagueOn(world, 'main');
    // A forge squashes only what does not conflict.
    if (attempt(() => colleague.git('merge', '-q', '--squash', `origin/${thread.pullRequest}`)) === undefined)
      return colleague.git('reset', '-q', '--hard');
    colleague.commit({}, 'Squashed');
    colleague.git('push', '-q', 'origin', 'work:main');
    if (random.chance(0.5)) colleague.git('push', '-q', 'origin', '--delete', thread.pullRequest);
    if (random.chance(0.7)) folder.git('fetch', '-q', '--prune');
    thread.pullRequest = undefined;
    world.note('a pull request is squashed');
  },
};

const USERS = { edit: 5, stage: 2, commit: 4, commitStaged: 2, switch: 2, stash: 1, dropStash: 1, gc: 1 };
const OTHERS = { breakBranch: 1, pull: 1, push: 1, colleaguePushes: 1 };

export function somebodyActs(world, name = world.random.weighted({ ...USERS, ...OTHERS })) {
  world.story.push(`# somebody: ${name}`);
  deeds[name](world);
}
