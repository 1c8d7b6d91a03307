import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { inRoot, serverPath } from '../../scripts/project.mjs';
import { Project } from '../support/cliProject.mjs';
import { signal, until } from '../support/sandbox.mjs';
import { connectFolder, dialFolder, inSandbox, limitRow, median, product, ratioRow, startThread } from './measure.mjs';
import {
  CHECK,
  checkAndLand,
  editDuringTurn,
  landQueue,
  mergeAndDiscard,
  startingFiles,
  undoAndRedo,
} from './soakChanges.mjs';

const DURATION_MS = Number(process.env.SOAK_SECONDS ?? 1800) * 1000;
const TURNS_PER_THREAD = 40;
const HEAP_SAMPLES = 200;

/** Gives the function that reads a process's heap sizes so far. */
async function startProbedHub(box) {
  const folder = box.folder('heaps');
  const env = { ...box.env, HEAP_FOLDER: folder, HEAP_EVERY_MS: DURATION_MS / HEAP_SAMPLES };
  const probe = ['--expose-gc', '--require', inRoot('test/bench/heapProbe.cjs')];
  spawn(process.execPath, [...probe, serverPath, 'hub'], { cwd: box.home, env, stdio: 'ignore' });
  await until(() => box.hubCall('status'));
  return pid =>
    fs
      .readFileSync(path.join(folder, String(pid)), 'utf8')
      .trim()
      .split('\n')
      .map(Number);
}

/** The first half is left for heaps to reach their working size. */
function growthRow(name, samples, unit) {
  const tenthFrom = from => median(samples.slice(samples.length * from, samples.length * (from + 0.1)));
  return ratioRow(`Soak: ${name}, last tenth`, [tenthFrom(0.9), tenthFrom(0.5)], unit, 'sixth tenth', 1.05);
}

async function soak(box) {
  let seed = 7;
  const random = bound => (seed = (seed * 48271) % 2147483647) % bound;
  box.useFakeAgent();
  box.write('home/.gitconfig', '[user]\n\tname = Test\n\temail = test@example.com\n');
  // The first is never restarted or killed, so that a leak has time to show.
  const projects = ['steady', 'shaken', 'stirred'].map(name => new Project(box, startingFiles, name).commitAll());
  const folders = projects.map(({ root }) => root);
  const heapsOf = await startProbedHub(box);
  const { hub, appServer } = await box.connect(folders[0]);
  for (const project of projects) await project.json('check', CHECK);
  for (const project of projects.slice(0, 2)) await project.json('sandbox', 'on');
  const acknowledged = folders.map(() => new Map());
  const counts = {
    messages: 0,
    restarts: 0,
    kills: 0,
    reopenings: 0,
    undos: 0,
    worktrees: 0,
    landings: 0,
    queues: 0,
    edits: 0,
  };
  const failures = [];
  const deadline = Date.now() + DURATION_MS;

  /** On a link of its own, which hears of no other thread's turn. No kill comes meanwhile, so every error counts. */
  async function exercise(name, work, project, step) {
    const client = await dialFolder(box, project.root);
    try {
      if (await work(client, project, step)) counts[name]++;
    } catch (error) {
      failures.push(error);
    } finally {
      client.close();
    }
  }

  async function drive(folder, index) {
    let [window, threadId] = [connectFolder(box, folder)];
    for (let step = 0; Date.now() < deadline; step++) {
      try {
        await window.connection.start();
        const { client } = window.connection;
        if (!threadId || step % TURNS_PER_THREAD === 0) {
          if (threadId) await client.request('thread/unsubscribe', { threadId });
          acknowledged[index].set((threadId = await startThread(client)), []);
        }
        const id = `${index}-${step}`;
        await client.request('turn/enqueue', {
          threadId,
          clientUserMessageId: id,
          input: [{ type: 'text', text: `stream 20 400 ; output 2000${random(15) ? '' : ' ; descend ; crash'}` }],
        });
        acknowledged[index].get(threadId).push(id);
        counts.messages++;
        await sleep(random(100));
        const fate = random(20);
        if (index > 0 && fate === 0) await window.connection.restart().then(() => counts.restarts++);
        else if (index > 0 && fate === 1) (signal(box.workspaceLock(folder).pid, 'SIGKILL'), counts.kills++);
        else if (fate === 2) window = (window.close(), counts.reopenings++, connectFolder(box, folder));
        else await client.request('turn/queue/start', { threadId }).catch(() => {});
        if (fate === 3 || fate === 4) await exercise('undos', undoAndRedo, projects[index], step);
        if (fate === 5) await exercise('worktrees', mergeAndDiscard, projects[index], step);
        if (fate === 6) await exercise('landings', checkAndLand, projects[index], step);
        if (fate === 7) await exercise('edits', editDuringTurn, projects[index], step);
        if (fate === 8) await exercise('queues', landQueue, projects[index], step);
        await sleep(100);
      } catch {
        // A kill cut this step short. Only what was acknowledged counts.
        await sleep(100);
      }
    }
    window.close();
  }

  const watched = [
    { name: 'Hub', pid: hub.pid, handles: [] },
    { name: 'AppServer', pid: appServer.pid, handles: [] },
  ];
  const sampler = setInterval(() => {
    for (const { pid, handles } of watched) handles.push(fs.readdirSync(`/proc/${pid}/fd`).length);
  }, 1000);
  await Promise.all(folders.map(drive));
  clearInterval(sampler);
  const growth = watched.flatMap(({ name, pid, handles }) => [
    growthRow(`${name} heap`, heapsOf(pid), 'MiB'),
    growthRow(`${name} handles`, handles, 'open'),
  ]);

  let lost = 0;
  for (const [index, folder] of folders.entries()) {
    await box.hubCall('appservers/restart', { workspacePath: folder });
    const client = await dialFolder(box, folder);
    for (const [threadId, ids] of acknowledged[index]) {
      const { thread } = await client.request('thread/read', { threadId, includeTurns: true });
      const kept = [...thread.turns.flatMap(turn => turn.items.map(item => item.payload)), ...thread.queuedInputs].map(
        entry => entry.clientUserMessageId,
      );
      lost += ids.filter(id => kept.filter(other => other === id).length !== 1).length;
    }
    if ((await new product.Conversations(client, folder).list()).length < acknowledged[index].size) lost++;
    client.close();
  }
  await box.cli(['shutdown']);
  await until(() => box.pids().length === 0, 10_000).catch(() => {});

  console.log(
    `Soak: ${Object.entries(counts)
      .map(([name, count]) => `${count} ${name}`)
      .join(', ')}\n`,
  );
  for (const failure of failures.slice(0, 5)) console.log(failure);
  return [
    ...growth,
    limitRow('Soak: acknowledged messages lost or doubled', lost, '', 0),
    limitRow('Soak: undos, checks and landings that failed or left wrong bytes', failures.length, '', 0),
    limitRow('Soak: processes left behind', box.pids().length, '', 0),
  ];
}

export default () => inSandbox(soak);
