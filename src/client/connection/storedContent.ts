import type { AppServerClient } from './appServerClient';

/** A recorded file or a patch, which comes a page at a time. */
export async function readStoredContent(client: AppServerClient, contentId: string): Promise<Buffer> {
  const pages: Buffer[] = [];
  for (let offset = 0; ;) {
    const { base64, size } = await client.request('changes/content', { contentId, offset });
    const page = Buffer.from(base64, 'base64');
    pages.push(page);
    offset += page.length;
    if (offset >= size || page.length === 0) return Buffer.concat(pages);
  }
}
