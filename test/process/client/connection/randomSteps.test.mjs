import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openWindow } from '../../../support/fixtures.mjs';
import { Sandbox, signal, until } from '../../../support/sandbox.mjs';

const step = fc.record({
  does: fc.constantFrom(
    'ensure',
    'start',
    'stop',
    'hubStop',
    'restart',
    'hubRestart',
    'kill',
    'dropLink',
    'reopen',
    'killHub',
  ),
  window: fc.nat(2),
  /** A step that does not wait overlaps the next, so the model then cannot say which state results. */
  waits: fc.boolean(),
});
const shownAs = { running: 'connected', stopped: 'stopped', exited: 'exited' };

async function run(box, steps) {
  const folders = ['a', 'a', 'b'].map(name => box.workspace(name));
  const windows = folders.map(folder => openWindow(box, folder));
  await Promise.all(windows.map(window => window.reaches('connected')));
  const record = async folder =>
    (await box.hubCall('appservers')).find(entry => entry.workspacePath === folder) ?? { state: 'stopped' };
  let mostServers = 0;
  const sampler = setInterval(() => {
    mostServers = Math.max(mostServers, ...[...new Set(folders)].map(folder => box.appServers(folder).length));
  }, 15);
  let [unfinished, hubKills] = [[], 0];
  try {
    for (const { does, window: index, waits } of steps) {
      const [workspacePath, { connection }] = [folders[index], windows[index]];
      const onHub = verb => box.hubCall(`appservers/${verb}`, { workspacePath });
      if (does === 'killHub') await Promise.all(unfinished);
      const done = {
        ensure: () => onHub('ensure').then(() => 'running'),
        start: () => connection.start().then(() => 'running'),
        stop: () => connection.stop().then(() => 'stopped'),
        hubStop: () => onHub('stop').then(() => 'stopped'),
        restart: () => connection.restart().then(() => 'running'),
        hubRestart: () => onHub('restart').then(() => 'running'),
        kill: async () =>
          box.appServers(workspacePath).map(pid => signal(pid, 'SIGKILL')).length > 0 ? 'exited' : undefined,
        dropLink: async () => connection.client?.close(),
        reopen: async () => void (windows[index].close(), (windows[index] = openWindow(box, workspacePath))),
        async killHub() {
          // Within the relaunch budget, and with somebody who needs a Hub.
          if (++hubKills > 2) return;
          await connection.start();
          const { pid } = box.hubLock();
          const orphans = box.appServers();
          signal(pid, 'SIGKILL');
          await until(
            () =>
              windows.every(({ session }) => session.hub && session.hub.status.pid !== pid) &&
              orphans.every(orphan => !box.appServers().includes(orphan)),
          );
        },
      }[does]();
      if (!waits && does !== 'killHub') unfinished.push(done.catch(() => {}));
      else {
        const expected = await done;
        const isAlone =
          unfinished.length === 0 && windows.every(({ connection: other }) => !other.wantsStart && !other.ensuring);
        if (expected && isAlone) await expect.poll(async () => (await record(workspacePath)).state).toBe(expected);
        await Promise.all(unfinished.splice(0));
        await agree();
      }
    }
    await Promise.all(unfinished);
    await agree();
  } finally {
    clearInterval(sampler);
  }
  expect(mostServers).toBe(1);
  await box.cli(['shutdown']);
  await expect.poll(() => box.pids()).toEqual([]);

  /** Every window shows what the Hub says, and the processes are exactly those that the Hub knows. */
  function agree() {
    const differences = async () => {
      const records = await Promise.all(folders.map(record));
      return records.flatMap(({ state, pid }, index) => {
        const shown = windows[index].connection.state;
        const wanted = {
          kind: shownAs[state],
          pids: state === 'running' ? [pid] : [],
          shownPid: state === 'stopped' ? undefined : pid,
        };
        const found = { kind: shown.kind, pids: box.appServers(folders[index]), shownPid: shown.record?.pid };
        return JSON.stringify(wanted) === JSON.stringify(found) ? [] : [{ index, wanted, found }];
      });
    };
    return expect.poll(differences, { timeout: 20_000 }).toEqual([]);
  }
}

test(
  'random steps never give two AppServers, an orphan, or a window that disagrees with the Hub',
  { timeout: 600_000 },
  async () => {
    const property = fc.asyncProperty(fc.array(step, { minLength: 14, maxLength: 14 }), async steps => {
      const box = new Sandbox();
      await run(box, steps).finally(() => box.dispose());
    });
    await fc.assert(property, {
      seed: Number(process.env.SEED ?? 3),
      numRuns: Number(process.env.RUNS ?? 8),
      endOnFailure: true,
    });
  },
);
