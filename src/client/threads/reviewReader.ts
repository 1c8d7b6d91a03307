import pLimit from 'p-limit';
import type { ChangedFile } from '../../protocol/changes';
import type { ResultOf } from '../../protocol/clientRequests';
import { OutdatedRuntimeError } from '../../protocol/rpcErrors';
import { deferred } from '../../system/async';
import type { AppServerClient } from '../connection/appServerClient';

const MAX_IDS_PER_REQUEST = 500;

/** A thread's turns, one of them, what changed during one, or all of the work in the thread's worktree. */
export interface ReviewScope {
  threadId: string;
  turnId?: string;
  meanwhile?: boolean;
  againstBase?: boolean;
}

/** The one way in which a client reads a review: its files, their contents and its patch. */
export class ReviewReader {
  private readonly queue = pLimit(1);
  private readonly waiting = new Map<string, ReturnType<typeof deferred<Buffer>>>();

  constructor(
    private readonly client: AppServerClient,
    private readonly scope: ReviewScope,
  ) {
    // An earlier release would ignore `againstBase`, and answer with the thread's turns.
    if (scope.againstBase && !client.capabilities.jobs) throw new OutdatedRuntimeError();
  }

  /** All of them, however many pages they take. */
  async files(): Promise<ResultOf<'changes/read'>> {
    const files: ChangedFile[] = [];
    for (;;) {
      const page = await this.client.request('changes/read', { ...this.scope, offset: files.length });
      files.push(...page.files);
      if (files.length >= page.fileCount || page.files.length === 0) return { ...page, files };
    }
  }

  /** As `git apply` takes it. Without a turn or `wholeThread`, it is that of the last turn that changed files. */
  async patch(wholeThread: boolean): Promise<ResultOf<'changes/patch'> & { bytes: Buffer }> {
    const patch = await this.client.request('changes/patch', { ...this.scope, wholeThread });
    return { ...patch, bytes: await this.readPages(patch.contentId) };
  }

  /** The runs of changed lines. A file that lacks a side, or is binary, has none. */
  async hunks({ before, after, binary }: ChangedFile): Promise<ResultOf<'changes/hunks'>['hunks']> {
    if (!before || !after || binary) return [];
    const params = { threadId: this.worktreeThreadId, before: before.contentId, after: after.contentId };
    return (await this.client.request('changes/hunks', params)).hunks;
  }

  /** Thousands can be asked for at once. They go in one request at a time, since a connection takes only so many. */
  content(contentId: string): Promise<Buffer> {
    const answer = this.waiting.get(contentId) ?? deferred<Buffer>();
    this.waiting.set(contentId, answer);
    void this.queue(() => this.readSome());
    return answer.promise;
  }

  /** With it, the runtime also finds the contents of the thread's worktree. */
  private get worktreeThreadId(): string | undefined {
    return this.scope.againstBase ? this.scope.threadId : undefined;
  }

  private async readSome(): Promise<void> {
    const contentIds = [...this.waiting.keys()].slice(0, MAX_IDS_PER_REQUEST);
    if (contentIds.length === 0) return;
    const threadId = this.worktreeThreadId;
    const { contents } = await this.client
      .request('changes/contents', { threadId, contentIds })
      .catch(() => ({ contents: [] }));
    // What is large, or could not be read, is asked for alone, which also gives the cause.
    for (const [index, id] of contentIds.slice(0, contents.length || 1).entries()) {
      const [base64, answer] = [contents[index], this.waiting.get(id)];
      this.waiting.delete(id);
      if (typeof base64 === 'string') answer?.resolve(Buffer.from(base64, 'base64'));
      else await this.readPages(id, threadId).then(answer?.resolve, answer?.reject);
    }
  }

  private async readPages(contentId: string, threadId?: string): Promise<Buffer> {
    const pages: Buffer[] = [];
    for (let offset = 0; ;) {
      const { base64, size } = await this.client.request('changes/content', { threadId, contentId, offset });
      const page = Buffer.from(base64, 'base64');
      pages.push(page);
      offset += page.length;
      if (offset >= size || page.length === 0) return Buffer.concat(pages);
    }
  }
}
