import pLimit from 'p-limit';
import type { ChangedFile } from '../../protocol/changes';
import type { ParamsOf } from '../../protocol/clientRequests';
import { deferred } from '../../system/async';
import type { AppServerClient } from './appServerClient';

const MAX_IDS_PER_REQUEST = 500;

/** A recorded file or a patch, which comes a page at a time. With `threadId` it is one of that thread's worktree. */
export async function readStoredContent(
  client: AppServerClient,
  contentId: string,
  threadId?: string,
): Promise<Buffer> {
  const pages: Buffer[] = [];
  for (let offset = 0; ;) {
    const { base64, size } = await client.request('changes/content', { threadId, contentId, offset });
    const page = Buffer.from(base64, 'base64');
    pages.push(page);
    offset += page.length;
    if (offset >= size || page.length === 0) return Buffer.concat(pages);
  }
}

/** All of a review's files, however many pages they take. */
export async function readChangedFiles(
  client: AppServerClient,
  params: ParamsOf<'changes/read'>,
): Promise<{ root: string; files: ChangedFile[] }> {
  const files: ChangedFile[] = [];
  for (;;) {
    const page = await client.request('changes/read', { ...params, offset: files.length });
    files.push(...page.files);
    if (files.length >= page.fileCount || page.files.length === 0) return { root: page.root, files };
  }
}

/** Reads thousands of files that are asked for at once, with one request at a time, since a connection takes only so many. */
export class ContentReader {
  private readonly queue = pLimit(1);
  private readonly waiting = new Map<string, ReturnType<typeof deferred<Buffer>>>();

  /** With `threadId` it reads from that thread's worktree. */
  constructor(
    private readonly client: AppServerClient,
    private readonly threadId?: string,
  ) {}

  read(contentId: string): Promise<Buffer> {
    const answer = this.waiting.get(contentId) ?? deferred<Buffer>();
    this.waiting.set(contentId, answer);
    void this.queue(() => this.readSome());
    return answer.promise;
  }

  private async readSome(): Promise<void> {
    const contentIds = [...this.waiting.keys()].slice(0, MAX_IDS_PER_REQUEST);
    if (contentIds.length === 0) return;
    const { client, threadId } = this;
    const { contents } = await client
      .request('changes/contents', { threadId, contentIds })
      .catch(() => ({ contents: [] }));
    // What is large, or could not be read, is asked for alone, which also gives the cause.
    for (const [index, id] of contentIds.slice(0, contents.length || 1).entries()) {
      const [base64, answer] = [contents[index], this.waiting.get(id)];
      this.waiting.delete(id);
      if (typeof base64 === 'string') answer?.resolve(Buffer.from(base64, 'base64'));
      else await readStoredContent(client, id, threadId).then(answer?.resolve, answer?.reject);
    }
  }
}
