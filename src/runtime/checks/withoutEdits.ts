// Finds out whether the check fails without some edits too. It runs in a copy, so the user's files are never swapped.
import fs from 'node:fs/promises';
import path from 'node:path';
import { entriesOf } from '../../system/fs/jsonFile';
import { makePrivateFolder, resolveInside } from '../../system/fs/paths';
import type { Environment } from '../../system/process/programs';
import { contentsOf, deltasOf, reversed, type Delta, type Edit } from '../changes/model';
import { contentOf, modeOf, MODES } from '../git/diff';
import type { ChangeStore } from '../changes/store/changeStore';
import { sumOf } from '../changes/timeline/sum';
import { copyCheckout } from './copyCheckout';
import { isSameFailure } from './failureText';
import type { CheckPurpose } from './model';
import type { Run } from '../jobs/runScript';

const REMOVAL = { recursive: true, force: true, maxRetries: 3 };

interface FailedCheck {
  root: string;
  edits: Edit[];
  failure: Run;
}

async function writeInto(copy: string, store: ChangeStore, deltas: Delta[]): Promise<void> {
  const blobs = (await store.objects()).blobs().expect(contentsOf(deltas));
  for (const { path: name, after } of deltas.toSorted((a, b) => Number(!!a.after) - Number(!!b.after))) {
    const folder = resolveInside(copy, path.dirname(name));
    if (!folder) throw new Error(`${name} lies behind a link that leaves the checkout.`);
    const file = path.join(folder, path.basename(name));
    await fs.rm(file, REMOVAL);
    if (!after) continue;
    const bytes = await blobs.read(contentOf(after));
    await fs.mkdir(folder, { recursive: true });
    if (modeOf(after) === MODES.link) await fs.symlink(bytes, file);
    else await fs.writeFile(file, bytes, { mode: modeOf(after) === MODES.executable ? 0o755 : 0o644 });
  }
}

export const environmentInCopy = (copy: string, env: Environment): Environment => ({
  ...env,
  GIT_CEILING_DIRECTORIES: path.dirname(copy),
  // An editable Python install would import the checkout's own code.
  PYTHONPATH: [path.join(copy, 'src'), copy, env.PYTHONPATH].filter(Boolean).join(path.delimiter),
});

/** Gives that run, as if it had been in the checkout. Undefined if it passed, or if the copy cannot be trusted. */
export async function failureWithout(
  store: ChangeStore,
  { root, edits, failure }: FailedCheck,
  stop: AbortSignal,
  runIn: (copy: string, purpose: CheckPurpose) => Promise<Run>,
): Promise<Run | undefined> {
  const copies = makePrivateFolder(path.join(store.options.folder, 'copies'));
  for (const left of entriesOf(copies))
    if (!path.basename(left).startsWith(`${process.pid}-`)) await fs.rm(left, REMOVAL);
  const holder = await fs.realpath(await fs.mkdtemp(path.join(copies, `${process.pid}-`)));
  const copy = path.join(holder, path.basename(root));
  const runWith = async (deltas: Delta[], purpose: CheckPurpose): Promise<Run> => {
    await writeInto(copy, store, deltas);
    return runIn(copy, purpose);
  };
  try {
    const changes = await sumOf(await store.objects(), edits);
    if (changes.length === 0) return undefined;
    await copyCheckout(root, copy, stop);
    const without = await runWith(changes.map(reversed).flatMap(deltasOf), 'checkWithoutTurn');
    if (without.exitCode === 0 || stop.aborted) return undefined;
    // It may have failed only for being a copy. One that repeats the real failure can be trusted.
    const repeats = (inCopy: Run): boolean => isSameFailure(inCopy, failure, [copy, root]);
    const isTrusted = repeats(without) || repeats(await runWith(changes.flatMap(deltasOf), 'checkOfCopy'));
    return isTrusted ? { ...without, output: without.output.replaceAll(copy, root) } : undefined;
  } finally {
    // The agent need not wait for this.
    fs.rm(holder, REMOVAL).catch(() => {});
  }
}
