import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt, errorCode, ifExists, parseJson } from '../errors';
import { readText } from '../fs/jsonFile';
import { isInAnothersHands, openLocked, removeLocked } from './osLock';

const RETRY_MS = 50;
/** DotCraft creates its lock first and fills it afterwards. */
const HALF_WRITTEN_GRACE_MS = 2000;
const OWNERSHIP_CHECK_MS = 2000;

export interface HeldLock {
  release(): void;
}

interface LockRequest {
  file: string;
  content: object;
  /** Whether the owner that this content names answers. Older DotCraft owners hold no OS lock. */
  ownerAnswers(content: unknown): Promise<boolean>;
  /** How long to wait for a holder that does not answer, and may be about to leave. */
  waitMs: number;
  /** Asked when the file has been removed. On true it is made again, unless another owner has been quicker. */
  retakes?(): boolean;
  /** Called when the file has been removed or replaced, after which another owner may start. */
  onLost(): void;
}

/** The parsed content, or undefined for a missing, empty, half-written or unreadable file. */
export function readLock(file: string): unknown {
  try {
    return parseJson(readText(file));
  } catch (error) {
    if (isInAnothersHands(error)) return undefined;
    throw error;
  }
}

export function isLockHeld(file: string): boolean {
  const held = ifExists(() => {
    const fd = openLocked(file, 'exclusive');
    if (fd !== undefined) fs.closeSync(fd);
    return fd === undefined;
  });
  return held ?? false;
}

const inodeAt = (file: string): bigint | undefined => ifExists(() => fs.statSync(file, { bigint: true }).ino);
const inodeOf = (fd: number): bigint => fs.fstatSync(fd, { bigint: true }).ino;

/** Becomes the lock's one owner. Otherwise says whether the present owner answers, or only holds the file. */
export async function acquireLock(request: LockRequest): Promise<HeldLock | 'answering' | 'held'> {
  const { file } = request;
  for (let waited = 0; waited <= request.waitMs + HALF_WRITTEN_GRACE_MS; waited += RETRY_MS) {
    const inode = inodeAt(file);
    if (inode === undefined) {
      const fd = publish(request);
      if (fd !== undefined) return hold(request, fd);
      continue;
    }
    const content = readLock(file);
    const askedAt = performance.now();
    if (content !== undefined && (await request.ownerAnswers(content))) return 'answering';
    waited += performance.now() - askedAt;
    const mayBeFilling = content === undefined && waited < HALF_WRITTEN_GRACE_MS;
    if (!mayBeFilling && ifExists(() => reclaim(file, inode)) !== false) continue;
    if (!mayBeFilling && waited >= request.waitMs) break;
    await sleep(RETRY_MS);
  }
  return 'held';
}

/** Makes the lock appear complete and held in one step. Undefined when another owner was first. */
function publish({ file, content }: LockRequest): number | undefined {
  const text = JSON.stringify(content, null, 2);
  const draft = `${file}.${process.pid}.tmp`;
  fs.rmSync(draft, { force: true });
  fs.writeFileSync(draft, text, { mode: 0o600, flag: 'wx' });
  const fd = openLocked(draft, 'shared');
  try {
    fs.linkSync(draft, file);
    return fd;
  } catch (error) {
    if (fd !== undefined) fs.closeSync(fd);
    return errorCode(error) === 'EEXIST' ? undefined : publishWithoutLinks(file, text);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function publishWithoutLinks(file: string, text: string): number | undefined {
  try {
    fs.writeFileSync(file, text, { mode: 0o600, flag: 'wx' });
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return undefined;
    throw error;
  }
  return openLocked(file, 'shared');
}

/** Removes the file that was found stale, unless it is held. True when trying again makes sense. */
function reclaim(file: string, staleInode: bigint): boolean {
  const fd = openLocked(file, 'exclusive');
  if (fd === undefined) return false;
  if (inodeOf(fd) === staleInode && inodeAt(file) === staleInode) {
    fs.rmSync(`${file}.guard`, { force: true });
    removeLocked(file, fd);
  } else {
    fs.closeSync(fd);
  }
  return true;
}

function hold(request: LockRequest, firstFd: number): HeldLock {
  let [fd, inode] = [firstFd, inodeOf(firstFd)];
  /** Undefined when the file system cannot say just now, which is no reason to end anybody's work. */
  const isOurs = (): boolean | undefined => attempt(() => inodeAt(request.file) === inode);
  const retake = (): boolean => {
    const next = inodeAt(request.file) === undefined && request.retakes?.() ? publish(request) : undefined;
    if (next === undefined) return false;
    fs.closeSync(fd);
    [fd, inode] = [next, inodeOf(next)];
    return true;
  };
  const timer = setInterval(() => {
    if (isOurs() !== false || attempt(retake)) return;
    clearInterval(timer);
    request.onLost();
  }, OWNERSHIP_CHECK_MS).unref();
  return {
    release() {
      clearInterval(timer);
      if (isOurs()) fs.rmSync(request.file, { force: true });
      fs.closeSync(fd);
    },
  };
}
